//! Finding the nearest distances: which leaves each query must search, and by which method.

mod blocks;
mod costs;
mod lens;
mod spellings;
mod table;
mod tiles;
mod walk;

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::board::Board;
use super::counter::Counter;
use super::found::{Finding, Found, Tally};
use super::model::Model;
use super::nearest::{Hit, Nearest, Rules};
use super::neighbours::first_vectors;
use super::options::{Algorithm, Method, Options};
use super::probe::{Probe, Probes};
use super::trie::Node;
use crate::Part;
use crate::simd::lanes::LANES;

/// Up to this many leaves, measuring them all beats setting up the overlap scan.
const FEW_LEAVES: usize = 8;
/// Measuring a leaf in a walk costs about as much as this many steps of filling a table.
const TABLE_STEPS_PER_LEAF: usize = 16;
/// The class counts of nodes with more leaves than this are kept, since TRIBL answers from the same ones often.
const LARGE_NODE: usize = 64;

/// A batch this large will reach most pages of the memo.
const MANY_QUERIES: usize = 1024;

type ClassCounts = Vec<(u32, u32)>;

pub(crate) struct Request<'a> {
    /// The segments to search, and the part of them.
    pub segments: Range<usize>,
    pub part: Part,
    pub board: Option<&'a Board>,
    /// How many distances to find.
    pub slots: usize,
    /// How many vectors to list at each, if any.
    pub neighbours: Option<usize>,
    pub options: &'a Options,
}

impl<'a> Request<'a> {
    pub fn whole(model: &Model, options: &'a Options, slots: usize) -> Self {
        Request { segments: 0..model.segments.len(), part: Part::WHOLE, board: None, slots, neighbours: None, options }
    }
}

/// The leaves of one segment that one query must search.
#[derive(Clone)]
struct Scope {
    segment: usize,
    /// The query matches all of this node's prefix.
    node: Node,
    /// The node's leaves that lie in the part.
    leaves: Range<usize>,
    /// The one of them near which the query would sort. Starting there makes the limit fall early.
    seed: usize,
}

/// A query that waits for others to share a scan with.
struct Job {
    query: usize,
    scopes: Range<usize>,
}

/// The buffers and caches of all methods.
#[derive(Default)]
pub(crate) struct Searcher {
    model: u64,
    /// The method for scopes of many leaves.
    scan: Method,
    rules: Rules,
    pub measured: u64,
    nearest: Vec<Nearest>,
    scopes: Vec<Scope>,
    blocks: blocks::Scanner,
    table: table::Scanner,
    counter: Counter<u32>,
    node_counts: FxHashMap<(usize, Range<usize>), ClassCounts>,
}

impl Searcher {
    pub fn search(&mut self, probes: &Probes<'_>, request: &Request<'_>) -> Found {
        self.adopt(probes.model, request.slots);
        let mut found = Found { findings: vec![Finding::default(); probes.len()], ..Found::default() };
        let mut jobs = self.search_small(probes, request, &mut found);
        if jobs.len() >= MANY_QUERIES {
            probes.model.memo().warm();
        }
        // Queries that are alike open the same subtrees.
        jobs.sort_unstable_by_key(|job| probes.get(job.query).values);
        let groups: Vec<_> = jobs.chunks(if self.scan == Method::Tiles { tiles::QUERIES } else { LANES }).collect();
        for group in request.part.rotation(groups.len()) {
            self.search_together(groups[group], probes, request, &mut found);
        }
        found
    }

    /// Drops what was cached for another model, and notes how this one is to be searched.
    fn adopt(&mut self, model: &Model, slots: usize) {
        if self.model != model.runtime.identity {
            self.model = model.runtime.identity;
            self.node_counts.clear();
        }
        self.scan = if model.runtime.method == Method::Auto { model.best_scan() } else { model.runtime.method };
        self.rules = Rules::new(model, slots);
    }

    /// Answers the queries that gain nothing from a shared scan, and returns the others.
    fn search_small(&mut self, probes: &Probes<'_>, request: &Request<'_>, found: &mut Found) -> Vec<Job> {
        let model = probes.model;
        let mut windows = request.part.of_segments(request.segments.len());
        windows.iter_mut().for_each(|(segment, _)| *segment += request.segments.start);
        let sharing_pays_from = match (model.runtime.method, self.scan) {
            (Method::Auto, Method::Table) => costs::steps(model, probes.len()) / TABLE_STEPS_PER_LEAF,
            _ => 0,
        };
        // Queries that stop at the same node share its tallies.
        let (mut jobs, mut counted) = (Vec::new(), FxHashMap::default());
        self.scopes.clear();
        // Each part starts at another query, so that it comes second for most of them.
        for query in request.part.rotation(probes.len()) {
            let (probe, first) = (probes.get(query), self.scopes.len());
            let settled = self.locate(probe, query, &windows, request, found);
            let (scopes, depth) = (&self.scopes[first..], found.findings[query].depth);
            if settled {
            } else if request.options.stops_at(depth, probe.values.len()) {
                let count = || self.count_nodes(probe, first, depth, &mut found.tallies);
                found.findings[query].tallies = counted.entry(&probe.values[..depth]).or_insert_with(count).clone();
            } else if scopes.iter().any(|scope| self.is_shared(model, scope))
                && scopes.iter().map(|scope| scope.leaves.len()).sum::<usize>() >= sharing_pays_from
            {
                jobs.push(Job { query, scopes: first..self.scopes.len() });
                continue;
            } else {
                self.begin(probe, query, 0, request, found);
                (first..self.scopes.len()).for_each(|scope| self.search_alone(probe, scope, 0));
                self.record(probe, query, 0, request, found);
            }
            self.scopes.truncate(first);
        }
        jobs
    }

    /// Whether a scan that queries share can cover a scope.
    fn is_shared(&self, model: &Model, scope: &Scope) -> bool {
        let segment = &model.segments[scope.segment];
        match self.scan {
            Method::Table => segment.lines.is_some(),
            Method::Tiles => segment.tiles.is_some() && scope.node.depth == 0,
            _ => false,
        }
    }

    fn search_together(&mut self, jobs: &[Job], probes: &Probes<'_>, request: &Request<'_>, found: &mut Found) {
        let model = probes.model;
        jobs.iter()
            .enumerate()
            .for_each(|(lane, job)| self.begin(probes.get(job.query), job.query, lane, request, found));
        let lanes = jobs.iter().map(|job| (probes.get(job.query), &self.scopes[job.scopes.clone()]));
        if self.scan == Method::Table {
            self.table.search(model, &lanes.collect::<Vec<_>>(), request.slots, &mut self.nearest);
        } else {
            for (segment, tiles) in
                model.segments.iter().enumerate().filter_map(|(at, segment)| Some((at, segment.tiles.as_ref()?)))
            {
                let at_root = |scope: &&Scope| scope.segment == segment && scope.node.depth == 0;
                let queries: Vec<_> =
                    lanes.clone().map(|(probe, scopes)| (probe, scopes.iter().find(at_root))).collect();
                if queries.iter().any(|(_, scope)| scope.is_some()) {
                    tiles::search(tiles, segment, &queries, &mut self.nearest);
                }
            }
        }
        for (lane, job) in jobs.iter().enumerate() {
            for scope in job.scopes.clone() {
                if !self.is_shared(model, &self.scopes[scope]) {
                    self.search_alone(probes.get(job.query), scope, lane);
                }
            }
            self.record(probes.get(job.query), job.query, lane, request, found);
        }
    }

    /// Readies a lane for a query, with what other parts have found for it.
    fn begin(&mut self, probe: Probe<'_>, query: usize, lane: usize, request: &Request<'_>, found: &Found) {
        self.nearest.resize_with(self.nearest.len().max(lane + 1), Nearest::default);
        let nearest = &mut self.nearest[lane];
        nearest.reset(self.rules, probe.emptied_leaf());
        request.board.inspect(|board| board.read(query, found.findings.len(), found.findings[query].depth, nearest));
    }

    /// Descends each segment, starts the query's finding and pushes its scopes. Returns whether no search is needed.
    fn locate(
        &mut self,
        probe: Probe<'_>,
        query: usize,
        windows: &[(usize, Part)],
        request: &Request<'_>,
        found: &mut Found,
    ) -> bool {
        let (options, features) = (request.options, probe.values.len());
        let tree_depth = match options.algorithm {
            Algorithm::Tribl => options.tribl_depth.min(features),
            Algorithm::Tribl2 => features,
            _ => 0,
        };
        let (first_scope, first_hit) = (self.scopes.len(), found.hits.len());
        let (mut depth, mut identical) = (0, false);
        for &(segment, share) in windows {
            let trie = &probe.model.segments[segment].trie;
            let window = share.of(trie.len());
            let (node, position) = trie.descend(trie.root(), probe.values, tree_depth);
            let (deepest, position) = if node.depth < tree_depth {
                (node.clone(), position)
            } else {
                trie.descend(node.clone(), probe.values, features)
            };
            if deepest.depth == features && options.takes_shortcut() && probe.emptied_leaf().is_none() {
                identical = true;
                found.hits.extend(window.contains(&position).then(|| Hit::whole_leaf(0.0, segment, position)));
            }
            if node.depth > depth {
                depth = node.depth;
                self.scopes.truncate(first_scope);
            }
            let leaves = node.leaves.start.max(window.start)..node.leaves.end.min(window.end);
            if node.depth == depth && !leaves.is_empty() {
                self.scopes.push(Scope { segment, node, seed: position.clamp(leaves.start, leaves.end - 1), leaves });
            }
        }
        found.findings[query] = Finding { depth, identical: first_hit..found.hits.len(), ..Finding::default() };
        identical && (options.shortcut_is_final() || request.slots == 1)
    }

    fn search_alone(&mut self, probe: Probe<'_>, scope: usize, lane: usize) {
        let (scope, nearest) = (&self.scopes[scope], &mut self.nearest[lane]);
        let segment = &probe.model.segments[scope.segment];
        let scan = match probe.model.runtime.method {
            Method::Auto => scope.leaves.len() > FEW_LEAVES,
            method => method == Method::Blocks,
        };
        match segment.blocks.as_ref().filter(|_| scan) {
            Some(blocks) => self.blocks.search(probe, blocks, scope, nearest),
            None if self.scan == Method::Blocks && scope.leaves.len() <= FEW_LEAVES => {
                blocks::measure_all(probe, scope, nearest)
            }
            None => walk::search(probe, scope, nearest),
        }
    }

    /// Completes a finding with the class counts at each distance found.
    fn record(&mut self, probe: Probe<'_>, query: usize, lane: usize, request: &Request<'_>, found: &mut Found) {
        let (first_tally, first_hit) = (found.tallies.len(), found.hits.len());
        self.measured += std::mem::take(&mut self.nearest[lane].offered);
        for ties in self.nearest[lane].sorted().chunk_by(|a, b| a.first.distance == b.first.distance) {
            let distance = ties[0].first.distance;
            ties.iter().for_each(|ties| ties.count(probe, &mut self.counter));
            found.tallies.extend(self.counter.drain().map(|(class, count)| Tally { distance, class, count }));
            if let Some(most @ 1..) = request.neighbours {
                let mut hits: Vec<_> = ties.iter().flat_map(|ties| ties.hits()).collect();
                found.hits.extend(first_vectors(probe, &mut hits, most).flatten());
            }
        }
        let (queries, finding) = (found.findings.len(), &mut found.findings[query]);
        request.board.inspect(|board| board.post(query, queries, finding.depth, &self.nearest[lane]));
        (finding.tallies, finding.members) = (first_tally..found.tallies.len(), first_hit..found.hits.len());
    }

    /// Appends the class counts of a query's nodes, for TRIBL.
    fn count_nodes(
        &mut self,
        probe: Probe<'_>,
        first_scope: usize,
        depth: usize,
        tallies: &mut Vec<Tally>,
    ) -> Range<usize> {
        let (first_tally, distance) = (tallies.len(), probe.weight_from(depth));
        let tally = |&(class, count): &(u32, u32)| Tally { distance, class, count };
        for scope in &self.scopes[first_scope..] {
            let mut count = || {
                let stored = probe.model.segments[scope.segment].trie.classes(scope.leaves.clone());
                stored.for_each(|stored| self.counter.add(stored.class, stored.count));
                self.counter.drain().collect::<Vec<_>>()
            };
            if scope.leaves.len() > LARGE_NODE {
                tallies.extend(
                    self.node_counts
                        .entry((scope.segment, scope.leaves.clone()))
                        .or_insert_with(count)
                        .iter()
                        .map(tally),
                );
            } else {
                tallies.extend(count().iter().map(tally));
            }
        }
        first_tally..tallies.len()
    }
}
