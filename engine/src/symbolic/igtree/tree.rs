//! The arrays of an IGTree: pruning labelled nodes into them, joining them, and descending them.

use std::cmp::Reverse;
use std::ops::Range;

use crate::base::packed::{Bisection, Packed};
use crate::persist::{SpillStore, persist_record};
use crate::symbolic::statistics::basis::Basis;
use crate::{Error, Rows};

// The columns of the nodes, which stand in breadth-first order. An extra row closes the last node's ranges.
const VALUE: usize = 0;
const LABEL: usize = 1;
const FIRST_CHILD: usize = 2;
// The columns of a node's vote, kept so that an answer does not cost a pass over the node's classes.
const SCORE: usize = 0;
const TOTAL: usize = 1;
const FIRST_TALLY: usize = 2;
// The columns of the tallies.
const CLASS: usize = 0;
const COUNT: usize = 1;

const ROOT: usize = 0;

#[derive(Clone)]
pub(crate) struct IgTree {
    nodes: Packed,
    /// For each value of the first feature, a child of the root: the one with that value, if there is one.
    first_level: Packed,
    /// A row for each node that has counts, which may be the root alone, and one more.
    votes: Packed,
    /// Rows of class and count, the most frequent first for each node.
    tallies: Packed,
    pub(super) root_is_tied: bool,
}

persist_record! {
    IgTree {
        "nodes" => nodes,
        "first_level" => first_level,
        "votes" => votes,
        "tallies" => tallies,
        "root_is_tied" => root_is_tied,
    }
    sound IgTree::is_sound
}

/// A node before pruning. Parents come before their children, and siblings stand together by rising value.
pub(crate) struct UnprunedNode {
    pub parent: usize,
    pub value: u32,
    pub label: u32,
    /// Its rows among the tallies.
    pub tallies: Range<usize>,
}

/// The instances below one node.
#[derive(Clone, Default)]
pub(super) struct NodeVote {
    /// Those with the node's label.
    pub score: u32,
    pub total: u32,
    tallies: Range<usize>,
}

impl IgTree {
    /// Keeps the root, the nodes whose label differs from their parent's, and those above them.
    /// `tallies` holds the (class, count) pairs that the nodes refer to.
    pub fn prune(unpruned: &[UnprunedNode], tallies: &mut [(u32, u32)]) -> IgTree {
        let mut kept_children = vec![0; unpruned.len()];
        let mut is_kept = vec![true; unpruned.len()];
        for (index, node) in unpruned.iter().enumerate().skip(1).rev() {
            is_kept[index] = kept_children[index] > 0 || node.label != unpruned[node.parent].label;
            kept_children[node.parent] += u32::from(is_kept[index]);
        }

        let mut nodes = Vec::new();
        let mut votes = Vec::new();
        let mut kept_tallies: Vec<[u32; 2]> = Vec::new();
        let mut next_child = 1;
        for (index, node) in unpruned.iter().enumerate().filter(|&(index, _)| is_kept[index]) {
            let own = &mut tallies[node.tallies.clone()];
            own.sort_unstable_by_key(|&(class, count)| (class != node.label, Reverse(count), class));
            let score = own.first().map_or(0, |&(_, count)| count);
            let total = own.iter().map(|&(_, count)| count).fold(0, u32::saturating_add);
            nodes.push([node.value, node.label, next_child]);
            votes.push([score, total, kept_tallies.len() as u32]);
            kept_tallies.extend(own.iter().map(|&pair| <[u32; 2]>::from(pair)));
            next_child += kept_children[index];
        }
        nodes.push([0, 0, next_child]);
        votes.push([0, 0, kept_tallies.len() as u32]);

        let root_tallies = votes[1][FIRST_TALLY] as usize;
        if root_tallies == kept_tallies.len() {
            // Only the root has counts, so only it needs a vote.
            votes.truncate(2);
        }
        let nodes = Packed::of_rows(nodes.iter().copied());
        IgTree {
            first_level: index_first_level(&nodes),
            nodes,
            votes: Packed::of_rows(votes.iter().copied()),
            root_is_tied: root_tallies > 1 && kept_tallies[0][COUNT] == kept_tallies[1][COUNT],
            tallies: Packed::of_rows(kept_tallies.iter().copied()),
        }
    }

    /// One tree from those of consecutive runs of the first feature's values, each of which has the whole root.
    pub fn join(pieces: &[IgTree], spill_store: &impl SpillStore) -> Result<IgTree, Error> {
        // Each level of the result is that level of every piece in turn.
        let mut runs = vec![(0, &pieces[0], ROOT..ROOT + 1)];
        for piece in pieces {
            runs.extend(piece.levels().zip(1..).map(|(nodes, depth)| (depth, piece, nodes)));
        }
        runs.sort_by_key(|&(depth, ..)| depth);
        let nodes = runs.iter().flat_map(|(_, piece, nodes)| {
            spill_store.release();
            nodes.clone().map(move |node| (*piece, node))
        });

        let root_children: usize = pieces.iter().map(|piece| piece.child_nodes(ROOT).len()).sum();
        let node_rows = nodes.clone().map(|(piece, node)| {
            let children = if node == ROOT {
                root_children
            } else {
                piece.child_nodes(node).len()
            };
            [piece.value(node), piece.label(node), children as u32]
        });
        let votes = nodes.clone().filter_map(|(piece, node)| piece.vote(node));
        let vote_rows = votes.map(|vote| [vote.score, vote.total, vote.tallies.len() as u32]);
        let tally_rows = nodes.flat_map(|(piece, node)| piece.counts(node)).map(<[u32; 2]>::from);

        let nodes = spill_store.put(Packed::of_rows(sizes_to_starts(node_rows, 1)))?;
        Ok(IgTree {
            first_level: index_first_level(&nodes),
            nodes,
            votes: spill_store.put(Packed::of_rows(sizes_to_starts(vote_rows, 0)))?,
            tallies: spill_store.put(Packed::of_rows(tally_rows))?,
            root_is_tied: pieces[0].root_is_tied,
        })
    }

    /// The same tree with other ids for its values, which must keep their order. `new_id` gets a level and an id.
    pub fn renumbered(&self, new_id: impl Fn(usize, u32) -> u32) -> IgTree {
        let mut values = vec![0; self.nodes.len()];
        for (level, nodes) in self.levels().enumerate() {
            for node in nodes {
                values[node] = new_id(level, self.value(node));
            }
        }
        let row = |(node, &value)| [value, self.label(node), self.nodes.get(node, FIRST_CHILD)];
        let nodes = Packed::of_rows(values.iter().enumerate().map(row));
        IgTree {
            first_level: index_first_level(&nodes),
            nodes,
            ..self.clone()
        }
    }

    /// Follows each row's values as far as the tree goes, and returns the node reached with its depth.
    /// Values below that point are never looked up.
    pub fn descend(&self, basis: &Basis, rows: &Rows) -> Vec<(usize, usize)> {
        let mut reached = vec![(ROOT, 0); rows.len()];
        if self.child_nodes(ROOT).is_empty() {
            return reached;
        }
        let mut descending: Vec<usize> = (0..rows.len()).collect();
        let mut searches = Vec::with_capacity(rows.len());
        // All rows take each level together, so that their cache misses overlap.
        for (feature, depth) in basis.features.iter().zip(1..) {
            let dictionary = basis.vocabulary.features[feature.column].borrowed();
            searches.clear();
            searches.extend(descending.iter().map(|&row| {
                let value = dictionary.find(rows.cell_onward(row, feature.column));
                if depth == 1 {
                    self.search_of_root(value)
                } else {
                    self.search_below(reached[row].0, value)
                }
            }));
            self.nodes.narrow(VALUE, &mut searches);
            // Whether a row goes on cannot be predicted, so every row is written and only those that do are kept.
            let mut kept = 0;
            for (place, search) in searches.iter().enumerate() {
                let row = descending[place];
                let child = search.first as usize;
                let is_match = self.value(child) == search.value;
                reached[row] = std::hint::select_unpredictable(is_match, (child, depth), reached[row]);
                descending[kept] = row;
                kept += usize::from(is_match & !self.child_nodes(child).is_empty());
            }
            descending.truncate(kept);
        }
        reached
    }

    /// The root has a table of its children, so only one of them can have the value.
    #[inline(always)]
    fn search_of_root(&self, value: u32) -> Bisection {
        let listed = value.min(self.first_level.len() as u32 - 1);
        Bisection {
            first: self.first_level.get(listed as usize, 0),
            size: 1,
            value,
        }
    }

    /// The children's values are distinct and rising, so none stands beyond its own number. Frequent values are small.
    #[inline(always)]
    fn search_below(&self, node: usize, value: u32) -> Bisection {
        let children = self.child_nodes(node);
        Bisection {
            first: children.start as u32,
            size: (children.len() as u32).min(value.saturating_add(1)),
            value,
        }
    }

    /// The number of nodes.
    pub fn len(&self) -> usize {
        self.nodes.len() - 1
    }

    /// The value on the way into a node.
    #[inline]
    pub fn value(&self, node: usize) -> u32 {
        self.nodes.get(node, VALUE)
    }

    pub fn label(&self, node: usize) -> u32 {
        self.nodes.get(node, LABEL)
    }

    #[inline]
    pub fn child_nodes(&self, node: usize) -> Range<usize> {
        self.nodes.get(node, FIRST_CHILD) as usize..self.nodes.get(node + 1, FIRST_CHILD) as usize
    }

    /// The nodes of each level below the root.
    pub fn levels(&self) -> impl Iterator<Item = Range<usize>> {
        let first_child = |node| self.nodes.get(node, FIRST_CHILD) as usize;
        let below = move |nodes: &Range<usize>| Some(first_child(nodes.start)..first_child(nodes.end));
        std::iter::successors(Some(ROOT..ROOT + 1), below)
            .skip(1)
            .take_while(|nodes| !nodes.is_empty())
    }

    /// None if the node has no counts.
    pub(super) fn vote(&self, node: usize) -> Option<NodeVote> {
        if node + 1 >= self.votes.len() {
            return None;
        }
        let first_tally = |node| self.votes.get(node, FIRST_TALLY) as usize;
        Some(NodeVote {
            score: self.votes.get(node, SCORE),
            total: self.votes.get(node, TOTAL),
            tallies: first_tally(node)..first_tally(node + 1),
        })
    }

    /// Each class with its count, the node's label first and then the most frequent.
    pub fn counts(&self, node: usize) -> impl Iterator<Item = (u32, u32)> + Clone {
        let tallies = self.vote(node).unwrap_or_default().tallies;
        tallies.map(|tally| (self.tallies.get(tally, CLASS), self.tallies.get(tally, COUNT)))
    }

    fn is_sound(&self) -> bool {
        [self.nodes.width(), self.votes.width(), self.tallies.width()] == [3, 3, 2]
            && self.nodes.len() >= 2
            && self.first_level.width() == 1
            && self.first_level.len() >= 1
            && [2, self.nodes.len()].contains(&self.votes.len())
    }
}

/// Turns the last column of each row from a size into the place where that range starts, and adds the closing row.
fn sizes_to_starts(rows: impl Iterator<Item = [u32; 3]> + Clone, first: u32) -> impl Iterator<Item = [u32; 3]> + Clone {
    rows.chain([[0; 3]]).scan(first, |next, [a, b, size]| {
        let start = *next;
        *next += size;
        Some([a, b, start])
    })
}

fn index_first_level(nodes: &Packed) -> Packed {
    let mut children = vec![1];
    for child in nodes.get(ROOT, FIRST_CHILD)..nodes.get(ROOT + 1, FIRST_CHILD) {
        let value = nodes.get(child as usize, VALUE) as usize;
        children.resize(value + 1, child);
        children[value] = child;
    }
    Packed::new(children.len(), &[&children])
}
