//! Lists of every form, and the choice between updating in place, sharing and copying.
//!
//! Invariant: a list that is shared keeps its elements, and any `data` that it has. A new version
//! refers only to older objects, so versions never form a cycle. A patched list turns into a slice
//! of a whole one when it is used after its base's other holders have gone, which costs only its
//! patches, or when its upkeep has paid for a copy.

use super::patches::Patches;
use super::text::{OwnedText, TextRef};
use super::value::{Item, Stored, Type, UNSHARED};
use super::whole_list::{self, Room, WholeList};
use super::{copies, costs, memory, release};
use crate::layout::{Changes, Derived, Form, List};
use crate::sequence;
use alloc::borrow::Cow;
use alloc::vec::Vec;
use core::marker::PhantomData;
use core::ops::{Deref, Range};
use core::ptr;

/// The key of a base's first element, which leaves keys for all that can be put before it.
const ORIGIN: u64 = 1 << 62;

/// The room with which a list of pieces starts.
const FEW_TEXTS: usize = 8;

/// A reference to a list, for generated code.
#[repr(transparent)]
#[must_use]
pub struct OwnedList(*mut List);

/// A live list whose elements are known to be stored as `T`.
#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct ListOf<T>(*mut List, PhantomData<T>);

pub type Ints = ListOf<i64>;
pub type Texts = ListOf<TextRef>;

impl<T> Deref for ListOf<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        // SAFETY: the list is alive, and its elements are stored as `T`.
        unsafe {
            if (*self.0).data.is_null() {
                ListRef::derived(self.0).unpatch();
            }
            core::slice::from_raw_parts((*self.0).data.cast(), (*self.0).len)
        }
    }
}

impl ListOf<u8> {
    /// The length, which leaves a patched list as it is.
    pub fn count(&self) -> usize {
        // SAFETY: the list is alive.
        unsafe { (*self.0).len }
    }

    /// Some of the elements, at a cost that follows their number.
    pub fn part(&self, positions: Range<usize>) -> Cow<'_, [u8]> {
        // SAFETY: the list is alive, and only a derived one lacks its data.
        let patched = unsafe { (*self.0).data.is_null().then(|| ListRef::derived(self.0)) };
        let charged = patched.inspect(|list| list.charge_reads(positions.len()));
        match charged.filter(|list| list.is_patched()) {
            Some(list) => positions.map(|at| list.element(at).bits() as u8).collect(),
            None => self[positions].into(),
        }
    }
}

impl Ints {
    pub fn low_bytes(self) -> Vec<u8> {
        self.iter().map(|&number| number as u8).collect()
    }

    /// All eight bytes of each number.
    pub fn stored(&self) -> &[u8] {
        // SAFETY: numbers have no padding.
        unsafe { core::slice::from_raw_parts(self.as_ptr().cast(), size_of_val(&**self)) }
    }
}

impl OwnedList {
    pub fn of_bytes(bytes: &[u8]) -> Self {
        Self::of_words(bytes.iter().map(|&byte| i64::from(byte)))
    }

    pub fn of_u8(bytes: &[u8]) -> Self {
        Self::of_words(bytes.iter().copied())
    }

    pub fn of_texts(texts: impl IntoIterator<Item = OwnedText>) -> Self {
        const STRIDE: usize = size_of::<OwnedText>();
        let mut list = whole_list::allocate(Room::back(FEW_TEXTS), STRIDE);
        // SAFETY: the list is new, and its elements follow it in a block of its capacity.
        unsafe {
            for text in texts {
                let len = (*list).len;
                if len == (*list).capacity {
                    let size = |room| memory::object_size(size_of::<List>(), room, STRIDE);
                    list = memory::grow(list.cast(), size(len), size(2 * len)).cast();
                    ((*list).data, (*list).capacity) = (list.add(1).cast(), 2 * len);
                }
                (*list).data.cast::<OwnedText>().add(len).write(text);
                (*list).len += 1;
            }
            (*list).direct = (*list).len;
        }
        Self(list)
    }

    pub fn of_words<T>(words: impl ExactSizeIterator<Item = T>) -> Self {
        // SAFETY: each place has room for a `T`.
        Self::build(words, size_of::<T>(), |word, at| unsafe {
            at.cast::<T>().write(word)
        })
    }

    /// A list of copies of values that have this type.
    pub fn of_values(values: impl ExactSizeIterator<Item = Stored>, element: Type) -> Self {
        Self::build(values, element.size, |value, at| {
            value.retain();
            // SAFETY: each place has room for an element.
            unsafe { value.move_to(at) }
        })
    }

    fn build<T>(
        items: impl ExactSizeIterator<Item = T>,
        stride: usize,
        store: impl Fn(T, *mut u8),
    ) -> Self {
        let object = whole_list::allocate(Room::back(items.len()), stride);
        // SAFETY: the list is new.
        let list = unsafe { &mut *object };
        for item in items {
            store(item, list.data.wrapping_add(list.len * stride));
            list.len += 1;
        }
        list.direct = list.len;
        Self(object)
    }
}

/// A live list and its type. Methods that give a list back consume one reference.
#[derive(Clone, Copy)]
pub struct ListRef {
    object: *mut List,
    ty: Type,
}

impl From<ListRef> for OwnedList {
    fn from(list: ListRef) -> Self {
        Self(list.object)
    }
}

impl From<WholeList> for OwnedList {
    fn from(list: WholeList) -> Self {
        Self(list.object)
    }
}

impl From<WholeList> for ListRef {
    fn from(WholeList { object, ty }: WholeList) -> Self {
        Self { object, ty }
    }
}

/// Reading.
impl ListRef {
    /// # Safety
    /// The object is a live list of this type.
    #[inline]
    pub unsafe fn new(object: *mut List, ty: Type) -> Self {
        Self { object, ty }
    }

    /// # Safety
    /// The object is a live list that is not whole.
    #[inline]
    pub unsafe fn derived(object: *mut List) -> Self {
        // SAFETY: the caller's promise.
        let ty = unsafe { &*(*object.cast::<Derived<List>>()).changes.descriptor };
        Self { object, ty }
    }

    /// The list that a stored value of a list's type is.
    #[inline]
    pub fn of(value: Stored) -> Self {
        let (object, ty) = (value.object().cast(), value.ty);
        Self { object, ty }
    }

    #[inline]
    fn fields(&self) -> &List {
        // SAFETY: the object is alive.
        unsafe { &*self.object }
    }

    #[inline]
    pub fn len(self) -> usize {
        self.fields().len
    }

    #[inline]
    fn stride(self) -> usize {
        self.ty.element().size
    }

    #[inline]
    fn size(self) -> usize {
        self.len() * self.stride()
    }

    #[inline]
    fn as_whole(self) -> Option<WholeList> {
        let Self { object, ty } = self;
        (self.fields().header.tag == Form::Whole as u32).then_some(WholeList { object, ty })
    }

    #[inline]
    fn as_writable(self) -> Option<WholeList> {
        self.as_whole().filter(|_| self.fields().header == UNSHARED)
    }

    #[inline]
    fn is_patched(self) -> bool {
        self.fields().data.is_null()
    }

    /// Only for a list that is not whole. The caller must drop the result before it asks again.
    #[inline]
    fn changes(self) -> &'static mut Changes {
        // SAFETY: such a list has them.
        unsafe { &mut (*self.object.cast::<Derived<List>>()).changes }
    }

    fn patches(self) -> Patches {
        // SAFETY: the changes own a trie of elements.
        unsafe { Patches::new(&raw mut self.changes().patches, Item::of(self.ty)) }
    }

    /// The whole list that has the storage.
    fn base(self) -> WholeList {
        self.as_whole().unwrap_or_else(|| WholeList {
            object: self.changes().base.cast(),
            ty: self.ty,
        })
    }

    /// The element at a position below the length. It stays there until the list is next charged.
    #[inline]
    pub fn element(self, position: usize) -> Stored {
        let address = match self.is_patched() {
            true => self.changes().item(position, self.stride()),
            false => self.fields().data.wrapping_add(position * self.stride()),
        };
        // SAFETY: the list holds an element there.
        unsafe { Stored::new(address, self.ty.element()) }
    }

    #[inline]
    pub fn elements(self) -> impl Iterator<Item = Stored> {
        (0..self.len()).map(move |position| self.element(position))
    }

    /// Adds reads of so many elements to the upkeep of a patched list.
    #[inline]
    pub fn charge_reads(self, count: usize) {
        if self.is_patched() && self.is_due(count * costs::READ) {
            self.unpatch();
        }
    }
}

/// Changing from one form to another.
impl ListRef {
    /// Adds to the upkeep of a derived list, and says whether it should now be rebuilt.
    #[inline]
    fn is_due(self, cost: usize) -> bool {
        let changes = self.changes();
        changes.upkeep = changes.upkeep.saturating_add(cost);
        changes.owns_base() || changes.upkeep >= self.size()
    }

    /// The same elements as a derived list that is unshared.
    fn derive(self) -> Self {
        let is_whole = self.as_whole().is_some();
        if !is_whole && self.fields().header.count == 1 {
            return self;
        }
        // The old version outlives this update, and its base would stay shared for ever.
        self.charge_reads(0);
        let changes = if is_whole {
            Changes::none(self.object.cast(), self.ty, ORIGIN, self.fields().data)
        } else {
            // SAFETY: the method consumes this reference, which is not the last.
            unsafe { (*self.object).header.count -= 1 };
            self.changes().hand_down()
        };
        let block = memory::allocate(size_of::<Derived<List>>()).cast::<Derived<List>>();
        let mut object = List { ..*self.fields() };
        object.header.count = 1;
        // SAFETY: the block is new and large enough.
        unsafe { block.write(Derived { object, changes }) };
        let object = block.cast();
        Self { object, ..self }.reframe(0, self.len())
    }

    /// Moves the start of a derived list by so many elements, and gives it a length.
    fn reframe(self, shift: isize, len: usize) -> Self {
        let changes = self.changes();
        changes.first = changes.first.wrapping_add_signed(shift as i64);
        changes.unpatched = (changes.unpatched).wrapping_offset(shift * self.stride() as isize);
        // SAFETY: the object is alive.
        let list = unsafe { &mut *self.object };
        (list.len, list.capacity) = (len, len);
        (list.header.tag, list.data, list.direct) = match changes.patches.is_null() {
            true => (Form::Slice as u32, changes.unpatched, len),
            false => (Form::Patched as u32, ptr::null_mut(), 0),
        };
        self
    }

    /// Takes the base and the patches from a derived list, and makes its elements a whole list of them.
    fn rebuild(self, spare: Room) -> WholeList {
        let (base, len, first) = (self.base(), self.len(), self.changes().first);
        let offset = first.wrapping_sub(ORIGIN) as i64;
        let kept = sequence::clamp(offset, offset + len as i64, base.len());
        let front = (ORIGIN.saturating_sub(first) as usize).min(len);
        let back = len - front - kept.len();
        let from_base = front..front + kept.len();
        let whole = if self.changes().owns_base() && !base.is_wasteful_for(len) {
            base.cut(kept)
        } else {
            let room = Room {
                front: spare.front + front,
                back: spare.back.saturating_add(back),
            };
            ListRef::from(base).copy(kept, room)
        };
        let (whole, item) = (whole.widen(Room { front, back }), Item::of(self.ty));
        self.patches().drain(|key, element| {
            let position = (key - first) as usize;
            // SAFETY: the place holds an element of the base, or else nothing yet.
            unsafe {
                if from_base.contains(&position) {
                    release::items(item, whole.address(position), 1);
                }
                item.copy(element, whole.address(position), 1);
            }
        });
        whole
    }

    /// Turns a patched list, which may be shared, into a slice of a whole one.
    #[inline(never)]
    fn unpatch(self) {
        let whole = self.rebuild(Room::default());
        *self.changes() = Changes::none(whole.object.cast(), self.ty, ORIGIN, whole.address(0));
        self.reframe(0, whole.len());
    }

    /// A whole list in place of a derived one that is unshared.
    fn dissolve(self, spare: Room) -> WholeList {
        let whole = self.rebuild(spare);
        // SAFETY: the method consumes the only reference, and the object holds nothing now.
        unsafe { memory::deallocate(self.object.cast(), size_of::<Derived<List>>()) };
        whole
    }

    /// A new list of these elements of one that is not patched.
    #[inline(always)]
    fn copy(self, kept: Range<usize>, room: Room) -> WholeList {
        let start = self.fields().data.wrapping_add(kept.start * self.stride());
        // SAFETY: the elements lie there until this reference is consumed.
        unsafe {
            let copy = WholeList::of_run(self.ty, start, kept.len(), room);
            release::object(self.object.cast(), self.ty);
            copy
        }
    }

    /// The same elements, unshared, in the form that suits an update of so many of them. The list is
    /// longer by places that the caller must fill, each through `vacancy` unless the list is whole.
    #[inline]
    fn open(self, updated: usize, added: Room) -> Self {
        let cost = updated.saturating_mul(costs::PATCH);
        let whole = if let Some(whole) = self.as_writable() {
            whole
        } else if self.as_whole().is_some() && self.size() <= cost {
            self.copy(0..self.len(), added)
        } else {
            return self.open_derived(cost, added);
        };
        whole.widen(added).into()
    }

    #[inline(never)]
    fn open_derived(self, cost: usize, added: Room) -> Self {
        let list = self.derive();
        if list.is_due(cost) {
            return list.dissolve(added).widen(added).into();
        }
        list.reframe(-(added.front as isize), list.len() + added.total())
    }

    /// The place of an element of a derived list that is unshared, and whether it is patched already.
    fn vacancy(self, position: usize) -> (*mut u8, bool) {
        let place = self.patches().place(self.changes().first + position as u64);
        self.reframe(0, self.len());
        place
    }
}

/// Updating.
impl ListRef {
    /// The same elements, whole and unshared.
    pub fn into_whole(self) -> WholeList {
        self.open(usize::MAX, Room::default()).base()
    }

    /// An unshared list, and the place for its element at a position, which holds the old one. At the
    /// length there is none, and the list has grown.
    #[inline]
    pub fn place(self, position: usize) -> (Self, *mut u8) {
        let is_new = position == self.len();
        // The commonest case, a small list that is shared, is spared all reckoning of room.
        let is_small = self.size() <= costs::most_to_copy(self.ty.element().pointers.len > 0);
        if !is_new && self.as_whole().is_some() && is_small {
            let copy = self.copy(0..self.len(), Room::back(0));
            return (copy.into(), copy.address(position));
        }
        let list = self.open(1, Room::back(is_new.into()));
        if let Some(whole) = list.as_whole() {
            return (list, whole.address(position));
        }
        let (place, is_patched) = list.vacancy(position);
        if !is_new && !is_patched {
            let old = (list.changes().unpatched).wrapping_add(position * list.stride());
            // SAFETY: an element without a patch lies in the base.
            unsafe { Item::of(list.ty).copy(old, place, 1) };
        }
        (list, place)
    }

    /// Appends the elements of a list that stays its holder's, and may be this one.
    pub fn concat(self, other: Self) -> Self {
        if other.len() == 0 {
            return self;
        }
        // SAFETY: the other list is alive. Of the two references, `extend` consumes one.
        unsafe {
            (*other.object).header.count += 1;
            let (list, added) = if self.len() * costs::PATCH < other.size() {
                (other.extend(self, true), self)
            } else {
                (self.extend(other, false), other)
            };
            release::object(added.object.cast(), added.ty);
            list
        }
    }

    /// Adds copies of the elements of a list, to which the caller has a further reference.
    fn extend(self, other: Self, at_front: bool) -> Self {
        let (count, item) = (other.len(), Item::of(self.ty));
        if count == 0 {
            return self;
        }
        other.charge_reads(count);
        copies::count(other.size());
        let (start, front, back) = match at_front {
            true => (0, count, 0),
            false => (self.len(), 0, count),
        };
        let list = self.open(count, Room { front, back });
        // SAFETY: the new places hold nothing yet, and are apart from the other list's elements.
        unsafe {
            match list.as_whole() {
                Some(whole) if !other.is_patched() => {
                    item.copy(other.fields().data, whole.address(start), count);
                }
                whole => {
                    for (position, element) in (start..).zip(other.elements()) {
                        let place = whole.map(|whole| whole.address(position));
                        let place = place.unwrap_or_else(|| list.vacancy(position).0);
                        item.copy(element.address(), place, 1);
                    }
                }
            }
        }
        list
    }

    /// Appends copies of a value that does not lie in the list.
    pub fn push(self, value: Stored, times: usize) -> Self {
        let start = self.len();
        let list = self.open(times, Room::back(times));
        // SAFETY: the new places hold nothing yet.
        unsafe { list.write(start..start + times, value) };
        list
    }

    /// Replaces a run of elements with copies of a value that does not lie in the list.
    pub fn fill(self, positions: Range<usize>, value: Stored) -> Self {
        // The old elements may be all that keeps the value alive.
        value.retain();
        let list = self.open(positions.len(), Room::default());
        // SAFETY: the list is unshared, and each old element is released and then overwritten.
        unsafe {
            match list.as_whole() {
                Some(whole) => {
                    let start = whole.address(positions.start);
                    release::items(Item::of(list.ty), start, positions.len());
                }
                None => list.drop_patches(positions.clone()),
            }
            list.write(positions, value);
            release::value(value);
        }
        list
    }

    /// # Safety
    /// The places are in an unshared list, and own nothing.
    unsafe fn write(self, positions: Range<usize>, value: Stored) {
        // SAFETY: the caller's promise.
        unsafe {
            if let Some(whole) = self.as_whole() {
                return whole.write(positions, value);
            }
            for position in positions {
                Item::of(self.ty).copy(value.address(), self.vacancy(position).0, 1);
            }
        }
    }

    fn drop_patches(self, positions: Range<usize>) {
        let first = self.changes().first;
        let keys = first + positions.start as u64..=first + positions.end as u64 - 1;
        self.patches().remove(&keys);
    }

    /// Keeps only these positions.
    #[inline]
    pub fn slice(self, kept: Range<usize>) -> Self {
        if kept.len() == self.len() {
            return self;
        }
        let size = kept.len() * self.stride();
        // The spare place serves a stack, which is pushed on after a pop.
        let spare = Room::back(1);
        match self.as_writable() {
            Some(whole) if !whole.is_wasteful_for(kept.len()) => whole.cut(kept).into(),
            Some(_) => self.copy(kept, spare).into(),
            None if size <= costs::SMALL_SIZE && !self.is_patched() => {
                self.copy(kept, spare).into()
            }
            None => self.slice_derived(kept, spare),
        }
    }

    #[inline(never)]
    fn slice_derived(self, kept: Range<usize>, spare: Room) -> Self {
        let list = self.derive();
        list.drop_patches(0..kept.start);
        list.drop_patches(kept.end..list.len());
        let list = list.reframe(kept.start as isize, kept.len());
        let (base, size) = (list.base(), list.size());
        // SAFETY: the list keeps its base alive.
        let copied = unsafe { &mut (*base.object).copied };
        let is_copied = size <= costs::SMALL_SIZE
            || list.is_due(0)
            || costs::copies_out(base.len() * list.stride(), size, copied);
        match is_copied {
            true => list.dissolve(spare).into(),
            false => list,
        }
    }
}
