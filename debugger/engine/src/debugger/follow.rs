//! The facade's ways to follow a value: to its origin, and through the rounds of a loop.

use resid_graph::NodeId;

use crate::breakpoints::Watch;
use crate::data::Place;
use crate::follow::{Atlas, Next, Path, Reached, Route, Scope, Selector};
use crate::stack::Activation;
use crate::values::Part;
use crate::{Breakpoint, Datum, Debugger, Error, Hop, Motion, Options, Result, Rounds, Trail};

/// Where a value comes from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ValueOrigin {
    /// From an earlier statement, to which the motion leads.
    Earlier(Box<Hop>, Motion),
    /// From the compiler. This variable holds the value, and its derivation explains it.
    Folded(NodeId),
}

impl Debugger {
    /// One hop towards where the value of an expression was made. `children` goes on into that
    /// value, by positions among [`Debugger::children`], to parts that no expression can name.
    pub fn origin(&mut self, frame: usize, text: &str, children: &[usize]) -> Result<ValueOrigin> {
        let (variable, path) = self.part_named(frame, text, children)?;
        let is_machine = matches!(self.activation(frame)?, Activation::Machine(_));
        let is_given = self.trial().is_some() && self.activation(frame + 1).is_err();
        if (is_machine || is_given) && path.len() == 0 && self.graph().value(variable).is_some() {
            return Ok(ValueOrigin::Folded(variable));
        }
        let start = self.start_of_trail(frame, variable, path)?;
        let hop = self.retrospect(frame)?.trace(Some(start))?;
        Ok(ValueOrigin::Earlier(Box::new(hop), Motion::Origin))
    }

    /// The next hop of the value whose last hop has led here.
    pub fn further_origin(&mut self) -> Result<ValueOrigin> {
        self.activation(0)?;
        let hop = self.retrospect(0)?.trace(None)?;
        Ok(ValueOrigin::Earlier(Box::new(hop), Motion::Origin))
    }

    /// All hops back to where the value of an expression was made. The program stays put.
    pub fn trail(&mut self, frame: usize, text: &str) -> Result<Trail> {
        let (variable, path) = self.part_named(frame, text, &[])?;
        let start = self.start_of_trail(frame, variable, path)?;
        self.retrospect(frame)?.trace_all(start)
    }

    /// The motion to a hop that has been listed in this run.
    pub fn hop_of_trail(&mut self, number: usize) -> Result<Motion> {
        self.activation(0)?;
        self.retrospect(0)?.choose_hop(number)?;
        Ok(Motion::Origin)
    }

    fn start_of_trail(
        &self,
        frame: usize,
        variable: NodeId,
        path: Path,
    ) -> Result<(NodeId, Reached)> {
        let (graph, function) = (
            self.graph(),
            self.activation(frame)?.function(&self.program),
        );
        let reached = Next::Variable(graph.checked(variable)).with(path);
        Ok((graph.checked(function), reached))
    }

    /// The variable of the frame that an expression selects from, and the way into it.
    fn part_named(
        &mut self,
        frame: usize,
        text: &str,
        children: &[usize],
    ) -> Result<(NodeId, Path)> {
        self.activation(frame)?;
        let mut selectors = Vec::new();
        let mut datum = self.evaluate(frame, text)?.datum;
        for &position in children {
            let found = self.reader().child(&datum, position);
            let (part, child) = found.ok_or_else(|| Error::NoOrigin(text.to_owned()))?;
            datum = child;
            selectors.push(match part {
                Part::Member(variant) => Selector::Member(variant, position),
                Part::Element => Selector::Index(position as i64),
                Part::Entry(key) => Selector::Key(key),
            });
        }
        let path = (selectors.into_iter().rev()).fold(Path::default(), Path::behind);
        let expression = self.compile(frame, text)?;
        let restored = self.restore_moved(frame, &expression)?;
        let (graph, reader, activation) = (self.graph(), self.reader(), self.activation(frame)?);
        let readable = restored.as_ref().map_or(activation, Activation::Folded);
        let atlas = Atlas::new(graph);
        let scope = Scope::of_frame(&atlas, &reader, readable);
        for (variable, datum) in expression.numbered_values(&self.program) {
            scope.learn(variable, datum);
        }
        let body = graph.body(expression.function);
        let Reached { next, path } = Route::within(&scope, body).walk(body, path);
        let mut variables = activation.variables(&self.program).into_iter();
        let variable = variables.rfind(|&it| next == Next::Variable(graph.checked(it)));
        Ok((
            variable.ok_or_else(|| Error::NoOrigin(text.trim().to_owned()))?,
            path,
        ))
    }

    /// The last `count` rounds of a frame's loop, with the values of these expressions; without
    /// any, with their arguments. The program stays put.
    pub fn rounds(&mut self, frame: usize, count: usize, texts: &[&str]) -> Result<Rounds> {
        self.activation(frame)?;
        let compile = |&text: &&str| Ok((text.trim().to_owned(), self.compile(frame, text)?));
        let columns = texts.iter().map(compile).collect::<Result<Vec<_>>>()?;
        let (program, graph) = (&self.program, self.graph());
        let function = graph.checked(self.activation(frame)?.function(program));
        let read = Vec::from_iter(columns.iter().flat_map(|(_, it)| it.variables(graph)));
        let site = (!columns.is_empty()).then(|| program.first_stop_with(function, &read));
        let site = site.map(|site| site.ok_or(Error::NoRounds)).transpose()?;
        self.retrospect(frame)?.rounds(count, site, &columns)
    }

    /// Sets a watchpoint, which stops any motion in the first round of the frame's loop in which the
    /// expression has another value. It is deleted when the program leaves that loop.
    pub fn add_watch(&mut self, frame: usize, text: &str, options: Options) -> Result<Breakpoint> {
        self.activation(frame)?;
        let datum = self.evaluate(frame, text)?.datum;
        let value = self.reader().load(&datum)?;
        let expression = self.compile(frame, text)?;
        if expression.variables(self.graph()).is_empty() {
            return Err(Error::NothingToWatch(text.trim().to_owned()));
        }
        let session = self.session.as_ref().ok_or(Error::NotRunning)?;
        let place = (&self.stack()?, session.position.folded_path());
        let watch = Watch::new(place, frame, text.trim(), expression, value);
        let watch = watch.ok_or(Error::NoRounds)?;
        let id = (self.breakpoints).add_watch(&mut self.program, text.trim(), watch, options)?;
        self.breakpoint(id)
    }

    /// Keeps a value for later expressions, and gives the `N` of its name `$N`.
    pub fn number_value(&mut self, datum: &Datum) -> usize {
        let copy = self.reader().load_if_small(datum);
        let copy = copy.map(|value| Datum::known(datum.ty, value));
        self.program.numbered.push(copy.unwrap_or(datum.clone()));
        self.program.numbered.len()
    }

    /// Prepares for the program to move: watchpoints take their values, and its memory lapses.
    pub(super) fn leave_stop(&mut self) {
        for datum in &mut self.program.numbered {
            if matches!(datum.place, Place::Memory(_) | Place::Register(_)) {
                datum.place = Place::Unavailable("too large to keep; print it again".to_owned());
            }
        }
        let Some(session) = &self.session else {
            return;
        };
        let stack = session.position.stack(&self.program, session.target());
        let left = (self.breakpoints).refresh_watches(&stack, session.position.folded_path());
        let note = |id| format!("Watchpoint {id} is deleted, as the program has left its loop.");
        (self.events).extend(left.into_iter().map(note).map(crate::Event::Log));
    }
}
