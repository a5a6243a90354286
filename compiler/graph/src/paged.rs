//! A table with one entry for each node, which grows without copying.

const PAGE: usize = 1024;

/// Every entry exists from the start, with the blank value. A page takes memory once it has another.
#[derive(Debug)]
pub(crate) struct Paged<T> {
    pages: Vec<Option<Box<[T; PAGE]>>>,
    blank: T,
}

impl<T: Copy + PartialEq> Paged<T> {
    pub fn new(blank: T) -> Self {
        let pages = Vec::new();
        Self { pages, blank }
    }

    #[inline(always)]
    pub fn get(&self, index: usize) -> T {
        match self.pages.get(index / PAGE) {
            Some(Some(page)) => page[index % PAGE],
            _ => self.blank,
        }
    }

    #[inline(always)]
    pub fn set(&mut self, index: usize, entry: T) {
        match self.pages.get_mut(index / PAGE) {
            Some(Some(page)) => page[index % PAGE] = entry,
            _ if entry == self.blank => {}
            _ => self.add_page(index / PAGE)[index % PAGE] = entry,
        }
    }

    #[cold]
    fn add_page(&mut self, number: usize) -> &mut [T; PAGE] {
        if number >= self.pages.len() {
            self.pages.resize(number + 1, None);
        }
        self.pages[number].insert(Box::new([self.blank; PAGE]))
    }
}

impl<T: Copy + PartialEq + Default> Default for Paged<T> {
    fn default() -> Self {
        Self::new(T::default())
    }
}
