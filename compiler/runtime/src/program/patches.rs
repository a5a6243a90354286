//! A persistent trie of items by number, in which a list or a map keeps how it differs from its base.
//!
//! Invariant: a node that is shared never changes; an update copies the shared nodes on its way.
//! Levels at which no keys differ are skipped, so one patch is one node.

use super::value::{Item, Type};
use super::{copies, memory, release};
use crate::layout::{Changes, Header, Patch};
use core::ops::RangeInclusive;
use core::ptr;

type Children = [*mut Patch; Patch::WIDTH];

/// The pointer that owns a trie, which may be null, and what the trie's items are.
#[derive(Clone, Copy)]
pub struct Patches {
    root: *mut *mut Patch,
    item: Item,
}

impl Changes {
    /// Those of a new version of a whole collection, whose reference they take over.
    pub(super) fn none(base: *mut Header, ty: Type, first: u64, items: *mut u8) -> Self {
        Self {
            first,
            patches: ptr::null_mut(),
            unpatched: items,
            base,
            upkeep: 0,
            descriptor: ty,
        }
    }

    /// The same changes for a new version, which takes over the upkeep.
    pub(super) fn hand_down(&mut self) -> Self {
        // SAFETY: these changes keep both alive.
        unsafe {
            (*self.base).count += 1;
            retain(self.patches);
        }
        Self {
            upkeep: core::mem::take(&mut self.upkeep),
            ..*self
        }
    }

    /// Whether every other version has died, so that the base may be written to.
    #[inline]
    pub(super) fn owns_base(&self) -> bool {
        // SAFETY: these changes keep the base alive.
        unsafe { (*self.base).count == 1 }
    }

    /// The address of the item at a position below the length.
    pub(super) fn item(&self, position: usize, stride: usize) -> *mut u8 {
        // SAFETY: these changes keep the trie alive.
        let patch = unsafe { find(self.patches, self.first + position as u64) };
        patch.unwrap_or(self.unpatched.wrapping_add(position * stride))
    }
}

/// Adds a reference to a trie, unless it is null.
///
/// # Safety
/// The trie is alive.
#[inline]
pub unsafe fn retain(root: *mut Patch) {
    if !root.is_null() {
        // SAFETY: the caller's promise.
        unsafe { (*root).header.count += 1 }
    }
}

/// The address of a key's item.
///
/// # Safety
/// The trie is null or alive.
#[inline]
pub unsafe fn find(root: *mut Patch, key: u64) -> Option<*mut u8> {
    let mut node = root;
    // SAFETY: each node keeps those below it alive.
    unsafe {
        loop {
            match node.as_ref()?.header.tag {
                0 => return ((*node).key == key).then_some(node.add(1).cast()),
                _ => node = *link_towards(node, key),
            }
        }
    }
}

#[inline]
fn children(node: *mut Patch) -> *mut Children {
    node.wrapping_add(1).cast()
}

/// # Safety
/// The node is alive, and has children.
#[inline]
unsafe fn link_towards(node: *mut Patch, key: u64) -> *mut *mut Patch {
    // SAFETY: the caller's promise.
    unsafe { &raw mut (*children(node))[Patch::digit(key, (*node).header.tag)] }
}

/// The keys that may lie below a node.
#[inline]
fn span(node: &Patch) -> RangeInclusive<u64> {
    let fixed = u64::MAX.unbounded_shl(node.header.tag);
    node.key & fixed..=node.key | !fixed
}

impl Patches {
    /// # Safety
    /// For as long as the result is used, the pointer is null or owns a trie of such items.
    #[inline]
    pub unsafe fn new(root: *mut *mut Patch, item: Item) -> Self {
        Self { root, item }
    }

    /// The place of a key's item, which no other version sees, and whether it holds one already.
    /// If not, the caller must store one there.
    pub fn place(self, key: u64) -> (*mut u8, bool) {
        let mut link = self.root;
        // SAFETY: each link lies in the trie's owner, or in a node that has just been unshared.
        unsafe {
            while let Some(node) = (*link).as_ref() {
                if !span(node).contains(&key) {
                    let digits = (key ^ node.key).ilog2() / Patch::DIGIT_BITS + 1;
                    let fork = self.new_node(key, digits * Patch::DIGIT_BITS);
                    children(fork).write([ptr::null_mut(); _]);
                    *link_towards(fork, node.key) = link.replace(fork);
                }
                let node = self.unshare(link);
                if (*node).header.tag == 0 {
                    return (node.add(1).cast(), true);
                }
                link = link_towards(node, key);
            }
            *link = self.new_node(key, 0);
            ((*link).add(1).cast(), false)
        }
    }

    /// Takes out the items of these keys.
    pub fn remove(self, keys: &RangeInclusive<u64>) {
        // SAFETY: the root is the trie's own, and so is each link of a node that has been unshared.
        unsafe {
            let Some(span) = (*self.root).as_ref().map(span) else {
                return;
            };
            if keys.is_empty() || keys.end() < span.start() || span.end() < keys.start() {
                return;
            }
            if keys.contains(span.start()) && keys.contains(span.end()) {
                return self.clear();
            }
            let node = self.unshare(self.root);
            let tag = (*node).header.tag;
            let first = Patch::digit(*keys.start().max(span.start()), tag);
            let last = Patch::digit(*keys.end().min(span.end()), tag);
            for root in &mut (&mut *children(node))[first..=last] {
                Self { root, ..self }.remove(keys);
            }
            let mut left = (*children(node)).into_iter().filter(|it| !it.is_null());
            if let (only, None) = (left.next(), left.next()) {
                *self.root = only.unwrap_or_default();
                memory::deallocate(node.cast(), release::patch_size(tag, &self.item));
            }
        }
    }

    /// Visits each key and its item, and then gives up the trie.
    pub fn drain(self, mut visit: impl FnMut(u64, *mut u8)) {
        // SAFETY: the trie is alive until it is cleared.
        unsafe { walk(*self.root, &mut visit) };
        self.clear();
    }

    pub fn clear(self) {
        // SAFETY: the root owns this reference.
        unsafe { release::patches(self.root.replace(ptr::null_mut()), self.item) }
    }

    #[inline]
    fn new_node(&self, key: u64, tag: u32) -> *mut Patch {
        let size = release::patch_size(tag, &self.item);
        // Patches are made in place of a copy, and count as one.
        copies::count(size);
        let node = memory::allocate(size).cast::<Patch>();
        let header = Header { count: 1, tag };
        // SAFETY: the block is new and large enough.
        unsafe { node.write(Patch { header, key }) };
        node
    }

    /// # Safety
    /// The link is not null, and no other version sees it.
    #[inline]
    unsafe fn unshare(&self, link: *mut *mut Patch) -> *mut Patch {
        // SAFETY: a node that is shared outlives this reference to it.
        unsafe {
            let node = *link;
            if (*node).header.count == 1 {
                return node;
            }
            (*node).header.count -= 1;
            let copy = self.new_node((*node).key, (*node).header.tag);
            if (*node).header.tag == 0 {
                self.item.copy(node.add(1).cast(), copy.add(1).cast(), 1);
            } else {
                children(copy).write(*children(node));
                (*children(node)).into_iter().for_each(|it| retain(it));
            }
            *link = copy;
            copy
        }
    }
}

/// # Safety
/// The trie is null or alive.
unsafe fn walk(node: *mut Patch, visit: &mut impl FnMut(u64, *mut u8)) {
    // SAFETY: each node keeps those below it alive.
    unsafe {
        match node.as_ref() {
            None => {}
            Some(leaf) if leaf.header.tag == 0 => visit(leaf.key, node.add(1).cast()),
            Some(_) => (*children(node)).into_iter().for_each(|it| walk(it, visit)),
        }
    }
}
