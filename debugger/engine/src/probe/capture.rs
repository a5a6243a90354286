//! Has stubs copy values into a buffer, which the engine reads in bulk at the next halt.
//!
//! Invariant: the buffer holds only whole records. A stub whose record does not fit traps instead.

use std::mem::offset_of;
use std::sync::Arc;

use resid_graph::layout::Storage as Kind;
use resid_graph::{BinaryOp, IntType, NodeId, TypeId, Value};
use resid_runtime::layout::{List, Text};

use super::storage::Storage;
use super::stubs::Workspace;
use super::translate::Translator;
use crate::expression::Expression;
use crate::formula::{BUFFER_SIZE, Cell, Formula, Scalar, Step};
use crate::program::Program;
use crate::target::Memory;
use crate::values::Reader;
use crate::{Datum, Error, Result, Unreadable};

const WORD_SIZE: u64 = size_of::<u64>() as u64;
/// A value with more parts that hold pointers, as any of a recursive type has, is read at a stop.
const MOST_PARTS: u32 = 64;

/// Makes one record of what these steps put into the buffer.
pub(crate) fn recorded(steps: Vec<Step>) -> Vec<Step> {
    let begin = Step::Set(Cell::BUFFER_FILLED, Cell::BUFFER_USED.into());
    let commit = Step::Set(Cell::BUFFER_USED, Cell::BUFFER_FILLED.into());
    [begin].into_iter().chain(steps).chain([commit]).collect()
}

/// Lets the engine see the records before the program goes on.
pub(crate) fn trap_if_recorded() -> Step {
    Step::If(Cell::BUFFER_USED.into(), vec![Step::Trap])
}

/// Adds a word to the record.
pub(crate) fn put(word: Formula) -> Vec<Step> {
    append(WORD_SIZE.into(), |to| Step::StoreWord(to, word))
}

/// Adds a length to the record, and then so many bytes.
pub(crate) fn put_bytes(start: Formula, length: Formula) -> Vec<Step> {
    let copy = append(length.clone(), |to| Step::Copy([to, start, length.clone()]));
    [put(length), copy].concat()
}

fn append(size: Formula, write: impl FnOnce(Formula) -> Step) -> Vec<Step> {
    let end = Formula::from(Cell::BUFFER_FILLED).with(BinaryOp::Add, size);
    vec![
        Step::If(
            end.clone().with(BinaryOp::Greater, BUFFER_SIZE),
            vec![Step::Trap],
        ),
        write(Formula::Buffer.with(BinaryOp::Add, Cell::BUFFER_FILLED)),
        Step::Set(Cell::BUFFER_FILLED, end),
    ]
}

/// The records that have been taken from a buffer, from the first that has yet to be read.
pub(crate) struct Records {
    bytes: Vec<u8>,
    next: usize,
}

impl Records {
    /// Empties the buffer.
    pub fn take(workspace: &mut Workspace) -> Result<Self> {
        let mut bytes = vec![0; workspace.get(Cell::BUFFER_USED)?.min(BUFFER_SIZE) as usize];
        if !bytes.is_empty() {
            workspace.read_buffer(&mut bytes)?;
            workspace.set(Cell::BUFFER_USED, 0)?;
        }
        Ok(Self { bytes, next: 0 })
    }

    pub fn is_empty(&self) -> bool {
        self.next >= self.bytes.len()
    }

    pub fn word(&mut self) -> u64 {
        let bytes = self.advance(WORD_SIZE as usize).first_chunk();
        bytes.map_or(0, |&bytes| u64::from_le_bytes(bytes))
    }

    pub fn bytes(&mut self) -> &[u8] {
        let length = self.word() as usize;
        self.advance(length)
    }

    fn advance(&mut self, size: usize) -> &[u8] {
        self.next += size;
        let taken = self.bytes.get(self.next - size..self.next);
        taken.unwrap_or_default()
    }
}

/// How the value of an expression is got from a record.
pub(crate) enum Capture {
    /// It is there.
    Value(Shape),
    /// The evaluator computes it from these variables, which are.
    Variables(Vec<(NodeId, Shape)>),
}

/// How one value lies in a record.
pub(crate) enum Shape {
    Known(Value),
    Word(TypeId, Scalar),
    /// The bytes of a stored value of this type, which holds no pointer.
    Plain(TypeId),
    /// The same for each element of a list.
    List(TypeId),
    Text,
    Record(Vec<Shape>),
    /// The number of the variant, and then its payloads.
    Sum(Vec<Vec<Shape>>),
}

impl Capture {
    /// Adds to `steps` those that put what the expression needs into a record, if any can.
    pub fn plan(
        site: &mut Translator,
        expression: &Expression,
        steps: &mut Vec<Step>,
    ) -> Option<Self> {
        let (program, graph) = (site.program(), &site.program().graph);
        let (body, ty) = (graph.body(expression.function), expression.ty(graph));
        let mut planner = Planner {
            program,
            parts_left: MOST_PARTS,
        };
        let whole = match site.scalar(body).filter(|scalar| !scalar.is_wide()) {
            Some(scalar) => site
                .formula(body)
                .map(|it| (Shape::Word(ty, scalar), put(it))),
            None => site.storage(body).and_then(|it| planner.shape(it, ty)),
        };
        if let Some((shape, more)) = whole {
            steps.extend(more);
            return Some(Self::Value(shape));
        }
        planner.parts_left = MOST_PARTS;
        let plan = |variable| {
            let (shape, more) = planner.shape(site.variable(variable)?, graph.ty(variable))?;
            steps.extend(more);
            Some((variable, shape))
        };
        let variables = expression.variables(graph).into_iter().map(plan);
        variables.collect::<Option<_>>().map(Self::Variables)
    }

    /// Takes its part of the next record, and gives the expression's value.
    pub fn read(
        &self,
        reader: &Reader,
        expression: &Expression,
        records: &mut Records,
    ) -> Result<Datum> {
        let (program, graph) = (reader.program(), reader.graph());
        let variables = match self {
            Self::Value(shape) => {
                return Ok(Datum::known(
                    expression.ty(graph),
                    shape.read(program, records)?,
                ));
            }
            Self::Variables(variables) => variables.iter(),
        };
        // All are taken before any may fail, so that the next record is found.
        let values = variables.map(|(variable, shape)| (*variable, shape.read(program, records)));
        let values: Vec<_> = values.collect();
        expression.evaluate_with(reader, &|wanted| {
            let (_, value) = values.iter().find(|(variable, _)| *variable == wanted)?;
            Some(Datum::known(graph.ty(wanted), value.as_ref().ok()?.clone()))
        })
    }
}

struct Planner<'a> {
    program: &'a Program,
    parts_left: u32,
}

impl Planner<'_> {
    fn shape(&mut self, storage: Storage, ty: TypeId) -> Option<(Shape, Vec<Step>)> {
        self.parts_left = self.parts_left.checked_sub(1)?;
        let (layouts, types) = (self.program.layouts(), &self.program.graph.types);
        let is_plain = |ty: TypeId| layouts[ty].pointers().next().is_none();
        let layout = &layouts[ty];
        let word = |offset| storage.clone().word_of_object(offset);
        let unless =
            |is_readable: Formula| Step::If(is_readable.with(BinaryOp::Equal, 0), vec![Step::Trap]);
        Some(match (&storage, layout.storage) {
            (Storage::Known(value), _) => (Shape::Known(value.clone()), Vec::new()),
            (Storage::At(base, offset), _) if is_plain(ty) => {
                let operands = [base.clone(), Formula::Constant(i64::from(*offset) as u64)];
                let start = Formula::Binary(BinaryOp::Add, Scalar::INT, operands.into());
                (
                    Shape::Plain(ty),
                    put_bytes(start, u64::from(layout.size).into()),
                )
            }
            (_, Kind::Str | Kind::Bytes) => {
                let data = word(offset_of!(Text, data))?;
                let copy = put_bytes(data.clone(), word(offset_of!(Text, len))?);
                (Shape::Text, [vec![unless(data)], copy].concat())
            }
            (_, Kind::List) => {
                let element = types
                    .element(ty)
                    .filter(|&it| is_plain(it) && layouts[it].size > 0)?;
                let length = word(offset_of!(List, len))?;
                let is_direct =
                    word(offset_of!(List, direct))?.with(BinaryOp::Equal, length.clone());
                let size = length.with(BinaryOp::Multiply, u64::from(layouts[element].size));
                let copy = put_bytes(word(offset_of!(List, data))?, size);
                (
                    Shape::List(element),
                    [vec![unless(is_direct)], copy].concat(),
                )
            }
            (_, Kind::FlatRecord | Kind::Record) => {
                let (fields, steps) = self.members(&storage, ty, 0)?;
                (Shape::Record(fields), steps)
            }
            (_, Kind::FlatSum | Kind::Sum) => {
                let tag = storage.clone().variant(layout)?;
                let (mut variants, mut steps) = (Vec::new(), put(tag.clone()));
                for variant in 0..layout.bodies.len() as u32 {
                    let (payloads, more) = self.members(&storage, ty, variant)?;
                    steps.push(Step::If(
                        tag.clone().with(BinaryOp::Equal, u64::from(variant)),
                        more,
                    ));
                    variants.push(payloads);
                }
                (Shape::Sum(variants), steps)
            }
            _ => return None,
        })
    }

    fn members(
        &mut self,
        whole: &Storage,
        ty: TypeId,
        variant: u32,
    ) -> Option<(Vec<Shape>, Vec<Step>)> {
        let layout = &self.program.layouts()[ty];
        let (mut shapes, mut steps) = (Vec::new(), Vec::new());
        for (index, member) in layout
            .bodies
            .get(variant as usize)?
            .members
            .iter()
            .enumerate()
        {
            let (shape, more) =
                self.shape(whole.clone().member(layout, variant, index)?, member.ty)?;
            shapes.push(shape);
            steps.extend(more);
        }
        Some((shapes, steps))
    }
}

impl Shape {
    fn read(&self, program: &Program, records: &mut Records) -> Result<Value> {
        let parts = |shapes: &[Shape], records: &mut Records| {
            let values: Vec<_> = shapes.iter().map(|it| it.read(program, records)).collect();
            values.into_iter().collect::<Result<_>>().map(Arc::new)
        };
        Ok(match *self {
            Self::Known(ref value) => value.clone(),
            Self::Word(TypeId::BOOL, _) => Value::Bool(records.word() != 0),
            Self::Word(_, Scalar::Integer(IntType { signed, .. })) => match signed {
                true => Value::Int(records.word() as i64),
                false => Value::UInt(records.word()),
            },
            Self::Word(..) => Value::Float(f64::from_bits(records.word())),
            Self::Text => Value::bytes(records.bytes()),
            Self::Plain(ty) => {
                let memory = Copied(records.bytes());
                Reader::new(program, Some(&memory)).load(&Datum::stored(ty, 0))?
            }
            Self::List(ty) => {
                let memory = Copied(records.bytes());
                let reader = Reader::new(program, Some(&memory));
                let starts =
                    (0..memory.0.len() as u64).step_by(program.layouts()[ty].size as usize);
                let elements = starts.map(|start| reader.load(&Datum::stored(ty, start)));
                Value::List(Arc::new(elements.collect::<Result<_>>()?))
            }
            Self::Record(ref fields) => Value::Record(parts(fields, records)?),
            Self::Sum(ref variants) => {
                let variant = records.word() as u32;
                let payloads = variants.get(variant as usize).ok_or(Error::Diverged)?;
                Value::Variant(variant, parts(payloads, records)?)
            }
        })
    }
}

/// Bytes as memory from address zero on, followed by zeros.
struct Copied<'a>(&'a [u8]);

impl Memory for Copied<'_> {
    fn read(&self, address: u64, buffer: &mut [u8]) -> Result<(), Unreadable> {
        let bytes = self.0.get(address as usize..).unwrap_or_default();
        let (start, rest) = buffer.split_at_mut(bytes.len().min(buffer.len()));
        start.copy_from_slice(&bytes[..start.len()]);
        rest.fill(0);
        Ok(())
    }
}
