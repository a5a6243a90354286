//! The texts of names, each held once.

use std::hash::BuildHasher;
use std::sync::OnceLock;

use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;

use crate::Name;

#[derive(Debug, Default)]
pub(crate) struct Names {
    /// All of them, one after another.
    texts: String,
    ends: Vec<u32>,
    /// A graph that is only read may never need this.
    index: OnceLock<HashTable<Name>>,
}

impl Names {
    /// Nothing, unless the ends cut the text into parts.
    pub fn of_parts(texts: String, ends: Vec<u32>) -> Option<Self> {
        let is_cut =
            ends.is_sorted() && ends.iter().all(|&end| texts.is_char_boundary(end as usize));
        let is_whole = ends.last().map_or(0, |&end| end as usize) == texts.len();
        let index = OnceLock::new();
        (is_cut && is_whole).then_some(Self { texts, ends, index })
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = &str> {
        (0..self.ends.len()).map(|index| self.text(Name::new(index)))
    }

    #[inline]
    pub fn text(&self, name: Name) -> &str {
        let start = name
            .index()
            .checked_sub(1)
            .map_or(0, |before| self.ends[before]);
        &self.texts[start as usize..self.ends[name.index()] as usize]
    }

    pub fn find(&self, text: &str) -> Option<Name> {
        let index = self.index.get_or_init(|| {
            let mut index = HashTable::with_capacity(self.ends.len());
            (0..self.ends.len()).for_each(|position| self.list(&mut index, Name::new(position)));
            index
        });
        let found = index.find(FxBuildHasher.hash_one(text), |&name| {
            self.text(name) == text
        });
        found.copied()
    }

    pub fn intern(&mut self, text: &str) -> Name {
        self.find(text).unwrap_or_else(|| {
            let name = Name::new(self.ends.len());
            self.texts += text;
            self.ends.push(self.texts.len() as u32);
            let mut index = self.index.take().expect("`find` has made it");
            self.list(&mut index, name);
            self.index = index.into();
            name
        })
    }

    fn list(&self, index: &mut HashTable<Name>, name: Name) {
        let hash = |&name: &Name| FxBuildHasher.hash_one(self.text(name));
        index.insert_unique(hash(&name), name, hash);
    }
}
