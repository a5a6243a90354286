//! Goes through a schedule, block by block and step by step.
//!
//! Invariant: every way to a block has been written before it is entered, unless it heads a loop.

use super::list_cache::ListCache;
use super::lists::Lists;
use super::locations::{Holding, Location, Locations};
use super::loops::{self, Carried};
use super::slots::Slots;
use super::writer::{Area, Leaves, Likelihood, Stakes, Val, WORD, Writer};
use super::{calls, convert, maps, numbers, objects, operations, text};
use crate::schedule::{self, Abandoned, Action, BlockId, Exit, Holdings, Schedule, Site, Step};
use crate::symbol::Symbol;
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{Block, InstBuilder, StackSlot, Value};

use resid_graph::NodeId;
use resid_runtime::abi::{self, Export};
use resid_runtime::layout::Control;
use smallvec::{SmallVec, smallvec};
use std::mem::offset_of;

/// A way out of a function that releases more does so by calls, which compile far more quickly.
const MAX_RELEASED_IN_LINE: usize = 8;

/// What there is to say of a function once it is written.
pub(super) struct Followed {
    /// Those that debuggers show.
    pub slots: Vec<(NodeId, StackSlot)>,
    pub locations: Locations,
    pub deserves_effort: bool,
}

/// Writes the whole function.
pub(super) fn follow(code: &mut Writer, schedule: &Schedule, abandoned: &Abandoned) -> Followed {
    code.builder.func.signature = calls::signature_of(code, schedule.function);
    let mut follower = Follower {
        schedule,
        entrances: entrances(code, schedule),
        slots: Slots::new(code, schedule),
        code,
        registers: vec![None; schedule.temp_count],
        lists: Lists::default(),
        locations: Locations::default(),
    };
    // A call takes a fraction of the time to compile. A loop may have come by inlining.
    let loops = (follower.entrances.iter().flatten()).any(|it| it.carried.is_some());
    let deserves_effort = loops || follower.code.plan.deserves_effort(schedule.function);
    for &id in &schedule.order {
        let block = &schedule.blocks[id.0];
        follower.code.has_fast_paths = deserves_effort && !leaves_much(block);
        follower.enter(id);
        for (position, step) in block.steps.iter().enumerate() {
            follower.step(step, abandoned.get(&(id.0, position)));
        }
        follower.exit(block.exit.0, &block.exit.1);
    }
    Followed {
        slots: follower.slots.shown(),
        locations: follower.locations,
        deserves_effort,
    }
}

/// Whether a block leaves the function and releases many values, as each early return may.
fn leaves_much(block: &schedule::Block) -> bool {
    let releases = (block.steps.iter()).filter(|it| matches!(it.action, Action::Release { .. }));
    block.exit.1.targets().is_empty() && releases.count() > MAX_RELEASED_IN_LINE
}

struct Follower<'s, 'g, 'f> {
    schedule: &'s Schedule,
    code: &'s mut Writer<'g, 'f>,
    /// By temporary.
    registers: Vec<Option<Value>>,
    /// By block, if it can be reached.
    entrances: Vec<Option<Entrance>>,
    slots: Slots<'s>,
    lists: Lists,
    locations: Locations,
}

/// A block, and what the ways to it have in common so far.
struct Entrance {
    block: Block,
    /// Only for the head of a loop. What it carries of the updated lists follows the parameters.
    carried: Option<Carried>,
    cache: Option<ListCache>,
    /// For each parameter, the register that all of them pass, if there is one.
    arguments: SmallVec<[Option<Value>; 2]>,
}

fn entrances(code: &mut Writer, schedule: &Schedule) -> Vec<Option<Entrance>> {
    let mut entrances: Vec<_> = schedule.blocks.iter().map(|_| None).collect();
    let mut loops = loops::find(code.plan, schedule);
    for id in &schedule.order {
        let carried = loops[id.0].take();
        let params = schedule.blocks[id.0].params.iter();
        let params = params.flat_map(|it| code.registers(it.ty));
        let params: SmallVec<[_; 4]> = params
            .chain(
                carried
                    .iter()
                    .flat_map(|it| &it.updated)
                    .flat_map(|_| [WORD; 2]),
            )
            .collect();
        entrances[id.0] = Some(Entrance {
            block: code.block(params),
            carried,
            cache: None,
            arguments: SmallVec::new(),
        });
    }
    entrances
}

/// Blocks.
impl Follower<'_, '_, '_> {
    fn get(&self, value: &schedule::Value) -> Val {
        let register = |temp: &schedule::Temp| self.registers[temp.0].expect("it has been set");
        Val::new(value.ty, value.leaves.iter().map(register))
    }

    fn get_all(&self, values: &[schedule::Value]) -> SmallVec<[Val; 3]> {
        values.iter().map(|value| self.get(value)).collect()
    }

    fn locate(&mut self, site: Site, held: Option<usize>) {
        let number = self.locations.number(Location { site, held });
        self.code.builder.set_srcloc(number);
    }

    fn enter(&mut self, id: BlockId) {
        let entrance = self.entrances[id.0].as_mut().expect("it can be reached");
        self.lists.cache = entrance.cache.take().unwrap_or_default();
        let temps = self.schedule.blocks[id.0]
            .params
            .iter()
            .flat_map(|it| &it.leaves);
        let params = self.code.enter(entrance.block);
        if let Some(carried) = &entrance.carried {
            // A later round may share any list.
            self.lists.cache.forget_writable();
            let (extras, _) = params[params.len() - 2 * carried.updated.len()..].as_chunks();
            for (&position, &extra) in carried.updated.iter().zip(extras) {
                self.lists.receive(params[position], extra);
            }
        }
        for (position, (temp, param)) in temps.zip(params).enumerate() {
            let stays = (entrance.carried.as_ref()).is_none_or(|it| it.read.contains(&position));
            let same = entrance.arguments.get(position).filter(|_| stays);
            self.registers[temp.0] = same.copied().flatten().or(Some(param));
        }
    }

    /// Reports a way from here to a block.
    fn arrive(&mut self, id: BlockId, arguments: &[Value]) -> Block {
        let entrance = self.entrances[id.0].as_mut().expect("it can be reached");
        if let Some(cache) = &mut entrance.cache {
            cache.meet(&self.lists.cache);
            for (same, passed) in entrance.arguments.iter_mut().zip(arguments) {
                same.take_if(|same| same != passed);
            }
        } else {
            entrance.cache = Some(self.lists.cache.clone());
            entrance.arguments = arguments.iter().copied().map(Some).collect();
        }
        entrance.block
    }

    fn exit(&mut self, site: Site, exit: &Exit) {
        self.locate(site, None);
        match exit {
            Exit::Jump(id, arguments) => {
                let mut arguments = calls::flatten(&self.get_all(arguments));
                let entrance = self.entrances[id.0].as_ref().expect("it can be reached");
                let is_first_way = entrance.arguments.is_empty();
                if is_first_way {
                    for &position in entrance.carried.iter().flat_map(|it| &it.read) {
                        self.lists.prepare_reads(self.code, arguments[position]);
                    }
                }
                for &position in entrance.carried.iter().flat_map(|it| &it.updated) {
                    let extra = self.lists.carry(self.code, arguments[position]);
                    arguments.extend(extra);
                }
                let block = self.arrive(*id, &arguments);
                self.code.jump(block, &arguments);
            }
            Exit::Branch { condition, yes, no } => {
                let [yes, no] = [yes, no].map(|&id| self.arrive(id, &[]));
                self.code.fork(self.get(condition).only(), yes, no);
            }
            Exit::Switch {
                sum,
                cases,
                otherwise,
            } => {
                let cases = Vec::from_iter(
                    cases
                        .iter()
                        .map(|&(variant, id)| (variant, self.arrive(id, &[]))),
                );
                let (sum, otherwise) = (self.get(sum), self.arrive(*otherwise, &[]));
                let tag = objects::tag(self.code, &sum);
                self.code.switch(tag, &cases, otherwise);
            }
            Exit::Return(result) => {
                let result = self.get(result);
                calls::hand_back(self.code, &result);
            }
            Exit::TailCall(callee, arguments, ty) => {
                let arguments = self.get_all(arguments);
                calls::tail_call(self.code, *callee, &arguments, *ty);
            }
            Exit::Unreachable => self.code.cut_off(),
        }
    }
}

/// Steps.
impl Follower<'_, '_, '_> {
    fn step(&mut self, step: &Step, abandoned: Option<&Holdings>) {
        let operands = self.get_all(&step.operands);
        let held = match step.action {
            Action::CleanUp { top, .. } => self.slots.chain(&mut self.locations, top),
            _ => abandoned.and_then(|holdings| self.put_at_stake(holdings)),
        };
        if self.code.is_debug() && matches!(step.action, Action::Apply { .. } | Action::CheckIndex)
        {
            self.code.stakes.fault = Some((step.site.node, operands.to_vec()));
        }
        self.locate(step.site, held);
        let result = self.act(step, &operands);
        if loops::may_share_lists(self.code.plan, step) {
            self.lists.cache.forget_writable();
        }
        self.code.stakes = Stakes::default();
        for (temp, register) in step.result.leaves.iter().zip(result) {
            self.registers[temp.0] = Some(register);
        }
    }

    /// Gives the first holding of all that an abort in the next step would abandon.
    fn put_at_stake(&mut self, holdings: &Holdings) -> Option<usize> {
        let mut next = (holdings.chain).and_then(|top| self.slots.chain(&mut self.locations, top));
        for (position, &(temp, ty)) in holdings.loose.iter().enumerate() {
            let (slot, ty) = (self.slots.spare(self.code, position), Some(ty));
            next = Some(self.locations.hold(Holding { slot, ty, next }));
            let pointer = self.registers[temp.0].expect("it has been set");
            self.code.stakes.loose.push((pointer, slot));
        }
        next
    }

    fn act(&mut self, step: &Step, operands: &[Val]) -> Leaves {
        let (code, lists, slots) = (&mut *self.code, &mut self.lists, &self.slots);
        let (node, ty) = (step.site.node, step.result.ty);
        match (&step.action, operands) {
            (Action::Known(holder), []) => objects::known(code, *holder),
            (&Action::Number(number), []) => {
                let registers = code.registers(ty);
                registers
                    .map(|register| code.bits(register, number as u128))
                    .collect()
            }
            (Action::Read(path), [root]) => {
                let objects = objects::objects_along(code, root.only(), path);
                code.load_value(ty, objects[path.len() - 1], path[path.len() - 1])
                    .leaves
            }
            (Action::Detach(path, moving), [root]) => {
                smallvec![slots.detach(code, root, path, ty, moving.as_ref())]
            }
            (&Action::Load(slot, offset), []) => {
                let address = slots.address(code, slot, 0);
                code.load_value(ty, address, offset).leaves
            }
            (Action::HandOn(slot, offset, moving), []) => {
                let address = slots.address(code, *slot, *offset);
                smallvec![slots.hand_on(code, address, ty, moving)]
            }
            (&Action::Withdraw(slot, leaf), []) => {
                let address = slots.leaf_address(code, slot, leaf);
                smallvec![code.load(Area::Other, WORD, address, 0)]
            }
            (&Action::Apply { is_checked }, _) => {
                operations::apply(code, lists, node, operands, is_checked)
            }
            (Action::Update, _) => operations::apply(code, lists, node, operands, false),
            (&Action::Call(callee), _) => calls::call(code, callee, operands, ty).leaves,
            (&Action::Build(tag), _) => objects::build(code, ty, tag, operands).leaves,
            (Action::Pick, [condition, yes, no]) => {
                smallvec![code.pick(condition.only(), yes.only(), no.only())]
            }
            (&Action::Compare(op), [a, b]) => smallvec![numbers::compare(code, op, a, b)],
            (Action::Successor, [number]) => numbers::successor(code, number).leaves,
            (&Action::Convert { is_checked }, [number]) => {
                convert::convert(code, number, ty, is_checked).leaves
            }
            (Action::Length, [list]) => smallvec![lists.len(code, list)],
            (Action::Element, [list, index]) => {
                lists.element(code, list, index.only(), false).leaves
            }
            (Action::SliceStart, [list, from, to]) => smallvec![lists.span(code, list, from, to).0],
            (Action::SliceLength, [list, from, to]) => {
                smallvec![lists.span(code, list, from, to).1]
            }
            (Action::ElementOfSlice, [list, index, start]) => {
                let index = match code.constant_bits(start.only()) {
                    Some(0) => index.only(),
                    _ => code.builder.ins().iadd(start.only(), index.only()),
                };
                lists.element(code, list, index, false).leaves
            }
            (&Action::NewList(room), []) => {
                let arguments = [code.descriptor(ty), code.word(room as i64)];
                code.call_runtime(Export::ListNew, &arguments)
            }
            (Action::NewMap, []) => code.call_runtime(Export::MapNew, &[]),
            (Action::Insert, [map, key, value @ ..]) => {
                maps::insert(code, map, key, value.first()).leaves
            }
            (&Action::NewText(room), []) => {
                let room = code.word(room as i64);
                code.call_runtime(Export::TextNew, &[room])
            }
            (Action::Append, _) => code.call_runtime(Export::Append, &calls::flatten(operands)),
            (Action::AppendChar, _) => text::append_char(code, operands),
            (Action::AppendHole, [text, value]) => text::append_hole(code, node, text, value),
            (action, _) => {
                self.act_without_result(action, operands);
                Leaves::new()
            }
        }
    }

    fn act_without_result(&mut self, action: &Action, operands: &[Val]) {
        let (code, lists, slots) = (&mut *self.code, &mut self.lists, &self.slots);
        match (action, operands) {
            (&Action::Anchor(kind), []) => code.call_keeping_registers(Symbol::Anchor(kind)),
            (Action::Tick, []) => tick(code),
            (&Action::Retain { may_be_null }, [it]) => {
                objects::retain(code, it.only(), may_be_null)
            }
            (&Action::Release { may_be_null }, [it]) => {
                objects::release(code, it.only(), it.ty, may_be_null)
            }
            (&Action::Store(slot), [value]) => {
                let address = slots.address(code, slot, 0);
                code.store_value(value, address, 0);
            }
            (&Action::Clear(slot, leaf), []) => {
                let (null, address) = (code.word(0), slots.leaf_address(code, slot, leaf));
                code.store(Area::Other, null, address, 0);
            }
            (&Action::Leave(slot, released), []) => slots.leave(code, slot, released),
            (&Action::CleanUp { top, rest }, []) => {
                let count = self.schedule.height(Some(top)) - self.schedule.height(rest);
                let count = code.word(count as i64);
                code.call_runtime(Export::CleanUp, &[count]);
            }
            (Action::CheckIndex, [list, index, _]) => lists.check_index(code, list, index.only()),
            (Action::CheckBelow, [index, len]) => code.fail_unless_below(index.only(), len.only()),
            (&Action::Expect(variant), [sum]) => {
                let tag = objects::tag(code, sum);
                let differs = code.compare_with(IntCC::NotEqual, tag, variant.into());
                code.fail_if(differs, Export::FailPattern, &[]);
            }
            (&Action::Put { position, is_last }, [list, element]) => {
                lists.put(code, [list, element], position, is_last);
            }
            _ => unreachable!("{action:?} has {} operands", operands.len()),
        }
    }
}

fn tick(code: &mut Writer) {
    let control = code.address(Symbol::Variable(abi::CONTROL));
    let left = code.load(Area::Other, WORD, control, offset_of!(Control, countdown));
    let left = code.builder.ins().iadd_imm_s(left, -1);
    code.store(Area::Other, left, control, offset_of!(Control, countdown));
    let is_due = code.builder.ins().icmp_imm_u(IntCC::Equal, left, 0);
    code.amend(is_due, Likelihood::Rare, &[], |code| {
        code.call_keeping_registers(Symbol::Export(Export::Trap));
        Leaves::new()
    });
}
