//! Follows a value for the user: one hop, to which they then go, or all hops while they stay.

use resid_graph::NodeId;

use super::here::Lead;
use super::origin::Tracer;
use super::retrospect::Retrospect;
use crate::follow::{Atlas, Reached};
use crate::{Error, Hop, Result, Trail};

/// A longer trail is cut short.
const MOST_HOPS: usize = 200;

impl Retrospect<'_> {
    /// Finds the hop that `Motion::Origin` is to make: from a variable of the frame's checked
    /// function, or else on from the last hop.
    pub fn trace(&mut self, start: Option<(NodeId, Reached)>) -> Result<Hop> {
        let here = self.here()?;
        let lead = match start {
            Some(start) => Lead::new(here, start),
            None => (self.host.leads().last.clone())
                .filter(|lead| lead.here.start.spot == here.start.spot)
                .ok_or(Error::NoTrail)?,
        };
        let atlas = Atlas::new(&self.program.graph);
        let (lead, hop) = self.hop(&atlas, &lead)?.ok_or(Error::EndOfTrail)?;
        self.host.leads().last = Some(lead);
        Ok(hop)
    }

    pub fn trace_all(&mut self, start: (NodeId, Reached)) -> Result<Trail> {
        let (mut lead, mut hops) = (Lead::new(self.here()?, start), Vec::new());
        let atlas = Atlas::new(&self.program.graph);
        let first = self.host.leads().listed.len();
        let cut = loop {
            let hop;
            (lead, hop) = match self.hop(&atlas, &lead) {
                Ok(Some(_)) if hops.len() == MOST_HOPS => break Some(Error::LongTrail(MOST_HOPS)),
                Ok(Some(found)) => found,
                Ok(None) => break None,
                Err(error) if hops.is_empty() => return Err(error),
                Err(error) => break Some(error),
            };
            hops.push(hop);
            self.host.leads().listed.push(lead.clone());
        };
        let cut = cut.map(|error| error.to_string());
        Ok(Trail { hops, first, cut })
    }

    /// Has `Motion::Origin` lead to a hop that has been listed.
    pub fn choose_hop(&mut self, number: usize) -> Result<()> {
        let leads = self.host.leads();
        leads.last = Some(leads.listed.get(number).ok_or(Error::NoTrail)?.clone());
        Ok(())
    }

    fn hop(&mut self, atlas: &Atlas, lead: &Lead) -> Result<Option<(Lead, Hop)>> {
        let present = self.frontier()?.spot.moment;
        self.replay(|traveller| {
            let mut tracer = Tracer {
                traveller,
                atlas,
                present,
            };
            tracer.hop(lead)
        })
    }
}
