//! A list of weighted items that knows the weight before each.
//!
//! Offsets kept this way need no update when text above them grows. It is a treap, so every call
//! takes logarithmic time, and a handle stays good until its item is removed.

use xxhash_rust::xxh3::xxh3_64;

pub type Handle = u32;

const LEFT: usize = 0;
const RIGHT: usize = 1;

struct Node<T> {
    item: T,
    weight: isize,
    /// With the weights of all below it.
    total: isize,
    priority: u32,
    parent: Option<Handle>,
    children: [Option<Handle>; 2],
}

/// An item and the weight of those before it.
pub struct Entry<'a, T> {
    pub handle: Handle,
    pub before: isize,
    pub item: &'a T,
}

pub struct Tally<T> {
    nodes: Vec<Node<T>>,
    root: Option<Handle>,
}

impl<T> Default for Tally<T> {
    fn default() -> Self {
        Self { nodes: Vec::new(), root: None }
    }
}

impl<T> Tally<T> {
    pub fn is_empty(&self) -> bool {
        self.root.is_none()
    }

    pub fn weight(&self) -> isize {
        self.total(self.root)
    }

    /// The last entry that `is_passed`, which must hold for a first part of the list, and the next.
    pub fn seek(&self, is_passed: impl Fn(&Entry<T>) -> bool) -> [Option<Entry<'_, T>>; 2] {
        let (mut sides, mut next, mut passed) = ([None, None], self.root, 0);
        while let Some(handle) = next {
            let node = self.node(handle);
            let entry = Entry { handle, before: passed + self.total(node.children[LEFT]), item: &node.item };
            if is_passed(&entry) {
                (passed, next) = (entry.before + node.weight, node.children[RIGHT]);
                sides[LEFT] = Some(entry);
            } else {
                (sides[RIGHT], next) = (Some(entry), node.children[LEFT]);
            }
        }
        sides
    }

    pub fn get(&self, handle: Handle) -> Entry<'_, T> {
        let (mut before, mut below) = (self.total(self.node(handle).children[LEFT]), handle);
        while let Some(above) = self.node(below).parent {
            if self.side(above, below) == RIGHT {
                before += self.node(above).total - self.node(below).total;
            }
            below = above;
        }
        Entry { handle, before, item: &self.node(handle).item }
    }

    /// The entries from `first` on.
    pub fn onward<'a>(&'a self, first: Option<Entry<'a, T>>) -> impl Iterator<Item = Entry<'a, T>> {
        std::iter::successors(first, |entry| {
            let handle = self.after(entry.handle)?;
            Some(Entry { handle, before: entry.before + self.node(entry.handle).weight, item: &self.node(handle).item })
        })
    }

    /// Puts `item` before `next`, or else at the end.
    pub fn insert(&mut self, next: Option<Handle>, item: T, weight: isize) -> Handle {
        let handle = self.nodes.len() as Handle;
        let priority = xxh3_64(&handle.to_le_bytes()) as u32;
        self.nodes.push(Node { item, weight: 0, total: 0, priority, parent: None, children: [None; 2] });
        match next.map_or(self.root, |next| self.node(next).children[LEFT]) {
            Some(earlier) => self.link(Some(self.outermost(earlier, RIGHT)), RIGHT, Some(handle)),
            None => self.link(next, LEFT, Some(handle)),
        }
        while let Some(parent) = self.node(handle).parent.filter(|&parent| self.node(parent).priority < priority) {
            self.lift(handle, parent);
        }
        self.reweigh(handle, weight);
        handle
    }

    pub fn replace(&mut self, handle: Handle, item: T, weight: isize) {
        self.nodes[handle as usize].item = item;
        self.reweigh(handle, weight);
    }

    pub fn remove(&mut self, handle: Handle) {
        self.reweigh(handle, 0);
        while let Some(child) = self.node(handle).children.into_iter().flatten().max_by_key(|&c| self.node(c).priority)
        {
            self.lift(child, handle);
        }
        self.supplant(handle, None);
    }

    fn node(&self, handle: Handle) -> &Node<T> {
        &self.nodes[handle as usize]
    }

    fn total(&self, tree: Option<Handle>) -> isize {
        tree.map_or(0, |handle| self.node(handle).total)
    }

    fn side(&self, parent: Handle, child: Handle) -> usize {
        usize::from(self.node(parent).children[RIGHT] == Some(child))
    }

    fn outermost(&self, mut handle: Handle, side: usize) -> Handle {
        while let Some(child) = self.node(handle).children[side] {
            handle = child;
        }
        handle
    }

    fn after(&self, mut handle: Handle) -> Option<Handle> {
        if let Some(later) = self.node(handle).children[RIGHT] {
            return Some(self.outermost(later, LEFT));
        }
        loop {
            let parent = self.node(handle).parent?;
            if self.side(parent, handle) == LEFT {
                return Some(parent);
            }
            handle = parent;
        }
    }

    fn reweigh(&mut self, handle: Handle, weight: isize) {
        let gain = weight - std::mem::replace(&mut self.nodes[handle as usize].weight, weight);
        let mut next = Some(handle).filter(|_| gain != 0);
        while let Some(node) = next.map(|handle| &mut self.nodes[handle as usize]) {
            node.total += gain;
            next = node.parent;
        }
    }

    fn link(&mut self, parent: Option<Handle>, side: usize, child: Option<Handle>) {
        *parent.map_or(&mut self.root, |parent| &mut self.nodes[parent as usize].children[side]) = child;
        if let Some(child) = child {
            self.nodes[child as usize].parent = parent;
        }
    }

    /// Hangs `new` where `old` hangs.
    fn supplant(&mut self, old: Handle, new: Option<Handle>) {
        let parent = self.node(old).parent;
        self.link(parent, parent.map_or(LEFT, |parent| self.side(parent, old)), new);
    }

    /// Rotates `child` above its `parent`.
    fn lift(&mut self, child: Handle, parent: Handle) {
        let side = self.side(parent, child);
        self.supplant(parent, Some(child));
        self.link(Some(parent), side, self.node(child).children[1 - side]);
        self.link(Some(child), 1 - side, Some(parent));
        for handle in [parent, child] {
            let Node { weight, children: [left, right], .. } = *self.node(handle);
            self.nodes[handle as usize].total = weight + self.total(left) + self.total(right);
        }
    }
}
