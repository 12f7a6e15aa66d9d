//! IGTree: the trie with every node labelled, less the nodes that would not change an answer.

pub(crate) mod answer;
pub(crate) mod grow;

use crate::Error;
use crate::base::packed::Packed;
use crate::base::persist::{SpillStore, persist_fields};

// The columns of the nodes, which stand in breadth-first order. An extra row closes the last node's ranges.
const VALUE: usize = 0;
const LABEL: usize = 1;
const FIRST_CHILD: usize = 2;
// The columns of a node's vote, kept so that an answer does not cost a pass over the node's classes.
const SCORE: usize = 0;
const TOTAL: usize = 1;
const FIRST_TALLY: usize = 2;

#[derive(Clone)]
pub(crate) struct IgTree {
    nodes: Packed,
    /// For each value of the first feature, a child of the root: the one with that value, if there is one.
    first_level: Packed,
    /// A row for each node that has counts, which may be the root alone, and one more.
    votes: Packed,
    /// Rows of class and count, the most frequent first for each node.
    tallies: Packed,
    root_is_tied: bool,
}
persist_fields!(IgTree { nodes, first_level, votes, tallies, root_is_tied } where IgTree::is_sound);

/// A node before pruning. Parents come before their children, and siblings stand together by rising value.
pub(crate) struct UnprunedNode {
    pub parent: usize,
    pub value: u32,
    pub label: u32,
    /// Its rows among the tallies.
    pub tallies: std::ops::Range<usize>,
}

impl IgTree {
    /// Keeps the root, the nodes whose label differs from their parent's, and those above them.
    pub fn prune(unpruned: &[UnprunedNode], tallies: &mut [(u32, u32)]) -> IgTree {
        let mut children = vec![0; unpruned.len()];
        let mut kept = vec![true; unpruned.len()];
        for (index, node_to_prune) in unpruned.iter().enumerate().skip(1).rev() {
            kept[index] = children[index] > 0 || node_to_prune.label != unpruned[node_to_prune.parent].label;
            children[node_to_prune.parent] += u32::from(kept[index]);
        }
        let [mut values, mut labels, mut scores, mut totals, mut classes, mut counts] = [const { Vec::new() }; 6];
        let mut first_children = vec![1];
        let mut first_tallies = vec![0];
        for (index, node_to_prune) in unpruned.iter().enumerate().filter(|&(index, _)| kept[index]) {
            let own = &mut tallies[node_to_prune.tallies.clone()];
            own.sort_unstable_by_key(|&(class, count)| (class != node_to_prune.label, std::cmp::Reverse(count), class));
            values.push(node_to_prune.value);
            labels.push(node_to_prune.label);
            scores.push(own.first().map_or(0, |&(_, count)| count));
            totals.push(own.iter().map(|&(_, count)| count).fold(0, u32::saturating_add));
            classes.extend(own.iter().map(|&(class, _)| class));
            counts.extend(own.iter().map(|&(_, count)| count));
            first_children.push(first_children[first_children.len() - 1] + children[index]);
            first_tallies.push(classes.len() as u32);
        }
        values.push(0);
        labels.push(0);
        let counted = if first_tallies[1] as usize == classes.len() {
            1
        } else {
            scores.len()
        };
        scores.push(0);
        totals.push(0);
        let nodes = Packed::new(values.len(), &[&values, &labels, &first_children]);
        IgTree {
            first_level: index_first_level(&nodes),
            nodes,
            votes: Packed::new(
                counted + 1,
                &[&scores[..=counted], &totals[..=counted], &first_tallies[..=counted]],
            ),
            root_is_tied: first_tallies[1] > 1 && counts[0] == counts[1],
            tallies: Packed::new(classes.len(), &[&classes, &counts]),
        }
    }

    /// One tree from those of consecutive runs of the first feature's values, each of which has the whole root.
    pub fn join(pieces: &[IgTree], spill_store: &impl SpillStore) -> Result<IgTree, Error> {
        // Each level of the result is that level of every piece in turn.
        let root_children = pieces.iter().map(|piece| piece.span(0, FIRST_CHILD).len() as u32).sum();
        let levels = pieces
            .iter()
            .flat_map(|piece| piece.levels().zip(1..).map(move |(nodes, depth)| (depth, piece, nodes)));
        let mut runs: Vec<_> = levels.chain([(0, &pieces[0], 0..1)]).collect();
        runs.sort_by_key(|&(depth, ..)| depth);
        let nodes = runs.iter().flat_map(|(_, piece, nodes)| {
            spill_store.release();
            nodes.clone().map(move |node| (*piece, node))
        });
        // Sizes become the places where things start.
        let starting = |first: u32| {
            move |next: &mut u32, [a, b, size]: [u32; 3]| Some([a, b, first + std::mem::replace(next, *next + size)])
        };
        let rows = nodes.clone().map(|(piece, node)| {
            let children = if node == 0 {
                root_children
            } else {
                piece.span(node, FIRST_CHILD).len() as u32
            };
            [piece.value(node), piece.label(node), children]
        });
        let rows = rows.chain([[0; 3]]).scan(0, starting(1));
        let counted = nodes.filter(|(piece, node)| piece.vote(*node).is_some());
        let votes = counted
            .clone()
            .filter_map(|(piece, node)| piece.vote(node))
            .map(|(score, total, tallies)| [score, total, tallies.len() as u32]);
        let votes = votes.chain([[0; 3]]).scan(0, starting(0));
        let tallies = counted
            .flat_map(|(piece, node)| piece.counts(node))
            .map(<[u32; 2]>::from);
        let nodes = spill_store.put(Packed::of_rows(rows))?;
        Ok(IgTree {
            first_level: index_first_level(&nodes),
            nodes,
            votes: spill_store.put(Packed::of_rows(votes))?,
            tallies: spill_store.put(Packed::of_rows(tallies))?,
            root_is_tied: pieces[0].root_is_tied,
        })
    }

    pub fn len(&self) -> usize {
        self.nodes.len() - 1
    }

    /// The count of a node's label, its count of all classes and its rows of tallies, if it has counts.
    fn vote(&self, node: usize) -> Option<(u32, u32, std::ops::Range<usize>)> {
        let cell = |row, column| self.votes.get(row, column);
        (node + 1 < self.votes.len()).then(|| {
            (
                cell(node, SCORE),
                cell(node, TOTAL),
                cell(node, FIRST_TALLY) as usize..cell(node + 1, FIRST_TALLY) as usize,
            )
        })
    }

    pub fn label(&self, node: usize) -> u32 {
        self.nodes.get(node, LABEL)
    }

    /// Each child with its value.
    pub fn children(&self, node: usize) -> impl Iterator<Item = (usize, u32)> {
        self.span(node, FIRST_CHILD).map(|child| (child, self.value(child)))
    }

    /// Each class with its count, the node's label first and then the most frequent.
    pub fn counts(&self, node: usize) -> impl Iterator<Item = (u32, u32)> + Clone {
        self.vote(node)
            .unwrap_or_default()
            .2
            .map(|tally| (self.tallies.get(tally, 0), self.tallies.get(tally, 1)))
    }

    #[inline]
    fn span(&self, node: usize, column: usize) -> std::ops::Range<usize> {
        self.nodes.get(node, column) as usize..self.nodes.get(node + 1, column) as usize
    }

    /// The same tree with other ids for its values, which must keep their order. `new_id` gets a level and an id.
    pub fn renumbered(&self, new_id: impl Fn(usize, u32) -> u32) -> IgTree {
        let mut values = vec![0; self.nodes.len()];
        for (level, nodes) in self.levels().enumerate() {
            nodes.for_each(|node| values[node] = new_id(level, self.value(node)));
        }
        let row = |(node, &value)| [value, self.label(node), self.nodes.get(node, FIRST_CHILD)];
        let nodes = Packed::of_rows(values.iter().enumerate().map(row));
        IgTree {
            first_level: index_first_level(&nodes),
            nodes,
            ..self.clone()
        }
    }

    /// The nodes of each level below the root.
    pub fn levels(&self) -> impl Iterator<Item = std::ops::Range<usize>> {
        let first_child = |node| self.nodes.get(node, FIRST_CHILD) as usize;
        let below = move |nodes: &std::ops::Range<usize>| Some(first_child(nodes.start)..first_child(nodes.end));
        std::iter::successors(Some(0..1), below)
            .skip(1)
            .take_while(|nodes| !nodes.is_empty())
    }

    #[inline]
    pub fn value(&self, node: usize) -> u32 {
        self.nodes.get(node, VALUE)
    }

    fn is_sound(&self) -> bool {
        [self.nodes.width(), self.votes.width(), self.tallies.width()] == [3, 3, 2]
            && self.nodes.len() >= 2
            && self.first_level.width() == 1
            && self.first_level.len() >= 1
            && [2, self.nodes.len()].contains(&self.votes.len())
    }
}

fn index_first_level(nodes: &Packed) -> Packed {
    let mut children = vec![1];
    for child in nodes.get(0, FIRST_CHILD)..nodes.get(1, FIRST_CHILD) {
        let value = nodes.get(child as usize, VALUE) as usize;
        children.resize(value + 1, child);
        children[value] = child;
    }
    Packed::new(children.len(), &[&children])
}
