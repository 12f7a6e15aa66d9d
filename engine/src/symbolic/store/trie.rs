//! The instance base: distinct rows in sorted order, under the upper levels of their prefix tree.
//!
//! A node is a run of leaves with a common prefix. Levels that branch little compared with the number of leaves are
//! stored as tables of nodes. Deeper nodes cover few leaves, and are found in the leaves' own columns.

use std::cmp::Ordering;
use std::collections::BTreeMap;
use std::ops::Range;

use super::sort::{PARALLEL_ROWS, sort_rows};
use crate::base::array::Array;
use crate::base::class_sums::ClassSums;
use crate::base::identity::Identity;
use crate::base::packed::Packed;
use crate::data::dictionary::UNSEEN;
use crate::data::instances::Instances;
use crate::persist::persist_record;

/// A level gets a table if its nodes cover this many leaves on average.
const LEAVES_PER_NODE: usize = 4;
/// The most levels that get a table. It bounds the recursion of the table scan.
const MAX_LEVELS: usize = 24;
// The columns of a level. Each level ends in an extra row that closes the last node's ranges.
const VALUE: usize = 0;
const FIRST_LEAF: usize = 1;
const FIRST_CHILD: usize = 2;

#[derive(Clone)]
pub(crate) struct Trie {
    levels: Vec<Packed>,
    /// A row per distinct vector, and a column per feature, in feature order.
    pub leaves: Packed,
    /// Where each leaf's tallies start, less its own number: most leaves have one, so that takes few bytes.
    tally_starts: Packed,
    /// Rows of class and count, in class order for each leaf.
    tallies: Packed,
    /// The exemplar weight of each tally, or empty.
    weights: Array<f64>,
    /// The largest of those weights, or 0.
    pub max_weight: f64,
    removed: Removed,
    /// Tells a worker whether the class counts that it has cached are this trie's.
    pub identity: Identity,
}

/// What has been taken out since the trie was built. A trie is built again before it is saved with any.
#[derive(Clone, Default)]
struct Removed {
    /// Tallies, rising, with how much of each is gone.
    tallies: Vec<(usize, u32)>,
    /// The leaves that have nothing left, rising.
    leaves: Vec<usize>,
}

persist_record! {
    Trie {
        "levels" => levels,
        "leaves" => leaves,
        "tally_starts" => tally_starts,
        "tallies" => tallies,
        "weights" => weights,
        "max_weight" => max_weight,
    }
    unsaved { removed, identity }
    sound Trie::is_sound
}

/// The leaves that share their first `depth` values.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Node {
    pub depth: usize,
    pub leaves: Range<usize>,
    /// The rows of the children in the table of level `depth`, if that level has one.
    children: Range<usize>,
}

/// The instances of one class at one leaf.
#[derive(Clone, Copy)]
pub(crate) struct LeafClass {
    pub class: u32,
    pub count: u32,
    pub weight: Option<f64>,
}

impl Trie {
    /// Builds a trie over the given rows, with a level for each feature of `order`.
    pub fn build(instances: &Instances, rows: Range<usize>, order: &[usize]) -> Trie {
        let mut columns: Vec<&[u32]> = order
            .iter()
            .map(|&feature| &instances.columns[feature][rows.clone()])
            .collect();
        let classes = &instances.classes[rows.clone()];
        columns.push(classes);
        let pack = || Packed::new(rows.len(), &columns[..order.len()]);
        let (sorted, unsorted) = if rows.len() < PARALLEL_ROWS {
            (sort_rows(&columns), pack())
        } else {
            rayon::join(|| sort_rows(&columns), pack)
        };

        let mut leaf_rows = Vec::<u32>::new();
        let mut tally_starts = Vec::new();
        let mut tally_classes = Vec::new();
        let mut tally_counts = Vec::new();
        let mut weights = Vec::new();
        // Copying the rows first lets their cache misses overlap.
        let rows_in_order = unsorted.select(&sorted);
        let classes: Vec<_> = sorted.iter().map(|&row| classes[row as usize]).collect();
        drop(unsorted);
        for (place, (row, class)) in sorted.into_iter().zip(classes).enumerate() {
            let instance = rows.start + row as usize;
            let new_leaf = place == 0 || rows_in_order.row_bytes(place - 1) != rows_in_order.row_bytes(place);
            if new_leaf {
                leaf_rows.push(place as u32);
                tally_starts.push(tally_classes.len() as u32);
            }
            if new_leaf || tally_classes.last() != Some(&class) {
                tally_classes.push(class);
                tally_counts.push(0);
                weights.extend(instances.weights.get(instance));
            }
            let last = tally_counts.len() - 1;
            tally_counts[last] += instances.count(instance);
        }
        tally_starts.push(tally_classes.len() as u32);
        let leaves = if leaf_rows.len() == rows.len() {
            rows_in_order
        } else {
            rows_in_order.select(&leaf_rows)
        };
        Trie {
            levels: build_levels(&leaves),
            leaves,
            tally_starts: Packed::of_rows(tally_starts.iter().zip(0..).map(|(start, leaf)| [start - leaf])),
            tallies: Packed::new(tally_classes.len(), &[&tally_classes, &tally_counts]),
            max_weight: weights.iter().copied().fold(0.0, f64::max),
            weights: weights.into(),
            removed: Removed::default(),
            identity: Identity::default(),
        }
    }

    pub fn len(&self) -> usize {
        self.leaves.len()
    }

    /// Whether every instance has been taken out.
    pub fn is_empty(&self) -> bool {
        self.is_emptied(0..self.len())
    }

    pub fn root(&self) -> Node {
        Node {
            depth: 0,
            leaves: 0..self.len(),
            children: 0..self.levels.first().map_or(0, |level| level.len() - 1),
        }
    }

    /// The classes of the given leaves, leaf by leaf.
    #[inline(always)]
    pub fn classes(&self, leaves: Range<usize>) -> impl Iterator<Item = LeafClass> {
        self.tallies_of(leaves)
            .map(
                #[inline(always)]
                |tally| self.tally(tally),
            )
            .filter(|stored| stored.count > 0)
    }

    /// Whether [`Self::count_classes`] holds: nothing has been taken out, and there are no exemplar weights.
    #[inline]
    pub fn is_plain(&self) -> bool {
        self.removed_tallies() == 0 && self.max_weight == 0.0
    }

    /// Adds up the classes of many leaves of a plain trie.
    #[inline]
    pub fn count_classes(&self, leaves: impl Iterator<Item = usize>, counter: &mut ClassSums<u32>) {
        let start = self.tally_starts.column(0);
        let class = self.tallies.column(0);
        let count = self.tallies.column(1);
        for leaf in leaves {
            for tally in leaf + start(leaf) as usize..leaf + 1 + start(leaf + 1) as usize {
                counter.add(class(tally), count(tally));
            }
        }
    }

    #[inline(always)]
    pub fn tallies_of(&self, leaves: Range<usize>) -> Range<usize> {
        leaves.start + self.tally_starts.get(leaves.start, 0) as usize
            ..leaves.end + self.tally_starts.get(leaves.end, 0) as usize
    }

    #[inline(always)]
    fn tally(&self, tally: usize) -> LeafClass {
        let removed = &self.removed.tallies;
        let gone = removed
            .binary_search_by_key(&tally, |&(tally, _)| tally)
            .map_or(0, |place| removed[place].1);
        LeafClass {
            class: self.tallies.get(tally, 0),
            count: self.tallies.get(tally, 1) - gone,
            weight: self.weights.get(tally).copied(),
        }
    }

    /// The leaf of a vector, and its instances of one class, if there are any.
    pub fn find(&self, vector: &[u32], class: u32) -> Option<(usize, LeafClass)> {
        let leaves = Some(self.descend(self.root(), vector, vector.len()).0)
            .filter(|node| node.depth == vector.len())?
            .leaves;
        Some((leaves.start, self.classes(leaves).find(|stored| stored.class == class)?))
    }

    /// Takes out so many instances of each leaf and class.
    pub fn take_out(&mut self, taken: &BTreeMap<(usize, u32), u32>) {
        let mut gone: BTreeMap<usize, u32> = self.removed.tallies.iter().copied().collect();
        for (&(leaf, class), count) in taken {
            let holds_class = |stored: LeafClass| stored.class == class && stored.count > 0;
            let tally = self
                .tallies_of(leaf..leaf + 1)
                .find(|&tally| holds_class(self.tally(tally)));
            if let Some(tally) = tally {
                *gone.entry(tally).or_default() += count;
            }
        }
        self.removed.tallies = gone.into_iter().collect();
        let emptied: Vec<_> = taken
            .keys()
            .map(|&(leaf, _)| leaf)
            .filter(|&leaf| self.classes(leaf..leaf + 1).next().is_none())
            .collect();
        self.removed.leaves.extend(emptied);
        self.removed.leaves.sort();
        self.removed.leaves.dedup();
        self.identity = Identity::default();
    }

    /// Gives the classes new ids in the same order. A class that has none must have no instances left.
    pub fn renumber_classes(&mut self, new_ids: &[u32]) {
        let renumbered = |tally| {
            let new_id = new_ids[self.tallies.get(tally, 0) as usize];
            [if new_id == UNSEEN { 0 } else { new_id }, self.tallies.get(tally, 1)]
        };
        self.tallies = Packed::of_rows((0..self.tallies.len()).map(renumbered));
        self.identity = Identity::default();
    }

    /// The number of tallies that have lost an instance.
    pub fn removed_tallies(&self) -> usize {
        self.removed.tallies.len()
    }

    /// Whether everything has been taken out of these leaves, of which there must be some.
    #[inline]
    pub fn is_emptied(&self, leaves: Range<usize>) -> bool {
        let emptied = &self.removed.leaves;
        leaves.len() <= emptied.len()
            && emptied
                .binary_search(&leaves.start)
                .is_ok_and(|place| emptied.get(place + leaves.len() - 1) == Some(&(leaves.end - 1)))
    }

    /// The child with this value, or else the leaf before which it would stand.
    #[inline(always)]
    pub fn child(&self, node: &Node, value: u32) -> Result<Node, usize> {
        if let Some(level) = self.levels.get(node.depth) {
            // Values are distinct, so none stands beyond its own number, and in a full node it stands just there.
            let Range { start, end } = node.children;
            let own = start.saturating_add(value as usize);
            if own < end && level.get(own, VALUE) == value {
                return Ok(listed_node(level, node.depth, own));
            }
            let row = level.lower_bound(start..end.min(own), VALUE, value);
            let found = row < node.children.end && level.get(row, VALUE) == value;
            return if found {
                Ok(listed_node(level, node.depth, row))
            } else {
                Err(level.get(row, FIRST_LEAF) as usize)
            };
        }
        // Deep in the trie, a node seldom branches.
        let ends = [
            self.leaves.get(node.leaves.start, node.depth),
            self.leaves.get(node.leaves.end - 1, node.depth),
        ];
        if ends[0] == ends[1] {
            return match value.cmp(&ends[0]) {
                Ordering::Equal => Ok(Node {
                    depth: node.depth + 1,
                    leaves: node.leaves.clone(),
                    children: 0..0,
                }),
                Ordering::Less => Err(node.leaves.start),
                Ordering::Greater => Err(node.leaves.end),
            };
        }
        let leaves = self.leaves.equal_range(node.leaves.clone(), node.depth, value);
        if leaves.is_empty() {
            Err(leaves.start)
        } else {
            Ok(Node {
                depth: node.depth + 1,
                leaves,
                children: 0..0,
            })
        }
    }

    /// Follows `values` from `node` as far as they match, to `max_depth` at most.
    /// Returns the node reached, and the leaf near which the values would sort.
    #[inline]
    pub fn descend(&self, mut node: Node, values: &[u32], max_depth: usize) -> (Node, usize) {
        while node.depth < max_depth {
            match self.child(&node, values[node.depth]) {
                Ok(child) if self.is_emptied(child.leaves.clone()) => return (node, child.leaves.start),
                Ok(child) => node = child,
                Err(position) => return (node, position),
            }
        }
        let position = node.leaves.start;
        (node, position)
    }

    /// The children of a node, by rising value.
    #[inline]
    pub fn children(&self, node: &Node) -> Children<'_> {
        Children {
            trie: self,
            rest: node.clone(),
        }
    }

    /// Whether the children of this node are listed in a table.
    #[inline]
    pub fn lists_children(&self, node: &Node) -> bool {
        node.depth < self.levels.len()
    }

    /// The value on the way into a node other than the root.
    #[inline]
    pub fn value_of(&self, node: &Node) -> u32 {
        self.leaves.get(node.leaves.start, node.depth - 1)
    }

    /// The child of `parent` that starts at leaf `first`, found by galloping since most are short.
    #[inline]
    fn run_node(&self, parent: &Node, first: usize) -> Node {
        let value = self.leaves.get(first, parent.depth);
        let mut step = 1;
        while first + step < parent.leaves.end && self.leaves.get(first + step, parent.depth) == value {
            step *= 2;
        }
        let unknown = first + step / 2 + 1..(first + step).min(parent.leaves.end);
        Node {
            depth: parent.depth + 1,
            leaves: first..self.leaves.lower_bound(unknown, parent.depth, value + 1),
            children: 0..0,
        }
    }

    fn is_sound(&self) -> bool {
        self.levels.iter().all(|level| level.len() > 0 && level.width() == 3)
            && (self.tally_starts.len().checked_sub(1), self.tally_starts.width()) == (Some(self.len()), 1)
            && (self.tallies.len(), self.tallies.width())
                == (
                    self.len().saturating_add(self.tally_starts.get(self.len(), 0) as usize),
                    2,
                )
    }
}

#[inline]
fn listed_node(level: &Packed, depth: usize, row: usize) -> Node {
    let span = |column| level.get(row, column) as usize..level.get(row + 1, column) as usize;
    Node {
        depth: depth + 1,
        leaves: span(FIRST_LEAF),
        children: span(FIRST_CHILD),
    }
}

#[derive(Clone)]
pub(crate) struct Children<'a> {
    trie: &'a Trie,
    /// The parent, less the children already given.
    rest: Node,
}

impl Iterator for Children<'_> {
    type Item = Node;

    #[inline(always)]
    fn next(&mut self) -> Option<Node> {
        let child = match self.trie.levels.get(self.rest.depth) {
            Some(level) => listed_node(level, self.rest.depth, self.rest.children.next()?),
            None if self.rest.leaves.is_empty() => return None,
            None => self.trie.run_node(&self.rest, self.rest.leaves.start),
        };
        self.rest.leaves.start = child.leaves.end;
        Some(child)
    }
}

fn build_levels(leaves: &Packed) -> Vec<Packed> {
    let most = leaves.width().min(MAX_LEVELS);
    // The first level at which each leaf parts from the one before it.
    let parting = |leaf: usize| {
        leaves
            .row(leaf, 0)
            .zip(leaves.row(leaf - 1, 0))
            .take(most)
            .take_while(|(a, b)| a == b)
            .count()
    };
    let partings: Vec<u8> = (0..leaves.len())
        .map(|leaf| if leaf == 0 { 0 } else { parting(leaf) as u8 })
        .collect();
    let mut levels = Vec::new();
    for depth in 0..most {
        if partings
            .iter()
            .filter(|&&parting| usize::from(parting) <= depth)
            .count()
            * LEAVES_PER_NODE
            > leaves.len()
        {
            break;
        }
        let mut values = Vec::new();
        let mut first_leaves = Vec::new();
        let mut first_children = Vec::new();
        let mut children = 0;
        for (leaf, &parting) in partings.iter().enumerate() {
            if usize::from(parting) <= depth {
                values.push(leaves.get(leaf, depth));
                first_leaves.push(leaf as u32);
                first_children.push(children);
            }
            children += u32::from(usize::from(parting) <= depth + 1);
        }
        values.push(0);
        first_leaves.push(leaves.len() as u32);
        first_children.push(children);
        levels.push(Packed::new(values.len(), &[&values, &first_leaves, &first_children]));
    }
    levels
}
