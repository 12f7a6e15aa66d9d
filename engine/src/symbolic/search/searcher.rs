//! Finding the nearest distances: which leaves each query must search, and by which method.

use std::borrow::Cow;
use std::ops::Range;

use rustc_hash::FxHashMap;

use super::found::{Finding, Found};
use super::likeness::Likeness;
use super::listing::first_vectors;
use super::nearest::{Hit, Nearest, Rules};
use super::query::{EncodedBatch, EncodedQuery};
use super::remainder::Remainder;
use super::shared_bounds::SharedBounds;
use super::table::costs;
use super::{Scope, blocks, table, tiles, walk};
use crate::Part;
use crate::base::class_sums::ClassSums;
use crate::base::identity::Identity;
use crate::base::simd::lanes::LANES;
use crate::predict::neighbourhood::Tally;
use crate::symbolic::options::{Algorithm, Method, Options};
use crate::symbolic::store::instance_model::InstanceModel;
use crate::symbolic::store::segment::best_scan;

/// Up to this many leaves, measuring them all beats setting up the overlap scan.
const FEW_LEAVES: usize = 8;
/// Measuring a leaf in a walk costs about as much as this many steps of filling a table.
const TABLE_STEPS_PER_LEAF: usize = 16;
/// The class counts of nodes with more leaves than this are kept.
const LARGE_NODE: usize = 64;

/// In fewer leaves than this, those that share nothing with a query are as soon measured as counted.
const MANY_LEAVES: usize = 256;
/// A finding with more tallies than this is worth looking up for each query that follows, in case they are alike.
const MANY_TALLIES: usize = 256;
/// So is one for which more leaves than this were measured.
const MANY_MEASURED: u64 = 2048;
/// Once a search has found this many tallies, 16 MiB of them, it postpones its other queries.
const MOST_TALLIES: usize = 1 << 20;

/// A batch this large will reach most pages of the distance cache.
const MANY_QUERIES: usize = 1024;

type ClassCounts = Vec<(u32, u32)>;

pub(crate) struct Request<'a> {
    /// The segments to search, and the part of them.
    pub segments: Range<usize>,
    pub part: Part,
    pub shared_bounds: Option<&'a SharedBounds>,
    /// How many distances to find.
    pub slots: usize,
    /// How many vectors to list at each, if any.
    pub neighbours: Option<usize>,
    pub options: &'a Options,
    /// Queries are postponed once there are more tallies than this, so that memory never grows with queries times classes.
    pub room: usize,
}

impl<'a> Request<'a> {
    pub fn whole(model: &InstanceModel, options: &'a Options, slots: usize) -> Self {
        let segments = 0..model.segments.len();
        Request {
            segments,
            part: Part::WHOLE,
            shared_bounds: None,
            slots,
            neighbours: None,
            options,
            room: MOST_TALLIES,
        }
    }

    /// Whether the leaves themselves are wanted, and not only their classes.
    fn lists_leaves(&self) -> bool {
        self.neighbours.is_some_and(|most| most > 0)
    }
}

/// A query that must be searched.
struct Job {
    query_index: usize,
    scopes: Range<usize>,
    remainder: Option<Remainder>,
}

/// The queries of a batch that are spared a search, being like an earlier one whose search is costly.
#[derive(Default)]
struct Repeats<'a> {
    firsts: FxHashMap<Likeness<'a>, usize>,
    /// Each repeat, with the query that it is like.
    pairs: Vec<(usize, usize)>,
}

impl<'a> Repeats<'a> {
    /// Notes the query if it repeats another, and returns whether it does.
    #[inline]
    fn recognises(&mut self, likeness: Likeness<'a>, query_index: usize) -> bool {
        let first = self.firsts.get(&likeness);
        self.pairs.extend(first.map(|&first| (query_index, first)));
        first.is_some()
    }

    fn share_findings(self, found: &mut Found) {
        for (repeat, first) in self.pairs {
            found.findings[repeat].tallies = found.findings[first].tallies.clone();
            found.findings[repeat].postponed = found.findings[first].postponed;
        }
    }
}

/// The buffers and caches of all methods.
#[derive(Default)]
pub(crate) struct Searcher {
    model: Identity,
    /// The method for scopes of many leaves.
    scan: Method,
    rules: Rules,
    pub measured: u64,
    nearest: Vec<Nearest>,
    scopes: Vec<Scope>,
    blocks: blocks::Scanner,
    table: table::Scanner,
    counter: ClassSums<u32>,
    differences: ClassSums<i64>,
    node_counts: FxHashMap<(Identity, Range<usize>), ClassCounts>,
}

impl Searcher {
    pub fn search(&mut self, batch: &EncodedBatch<'_>, request: &Request<'_>) -> Found {
        self.adopt(batch.model, request.slots);
        let mut found = Found {
            findings: vec![Finding::default(); batch.len()],
            ..Found::default()
        };
        let mut repeats = Repeats::default();
        let mut jobs = self.search_small(batch, request, &mut repeats, &mut found);
        if jobs.len() >= MANY_QUERIES {
            batch.model.distance_cache().warm();
        }
        // Queries that are alike open the same subtrees.
        jobs.sort_unstable_by_key(|job| batch.get(job.query_index).values);
        let groups: Vec<_> = jobs
            .chunks(if self.scan == Method::Tiles {
                tiles::QUERIES
            } else {
                LANES
            })
            .collect();
        for group in request.part.rotation(groups.len()) {
            if found.tallies.len() > request.room {
                groups[group]
                    .iter()
                    .for_each(|job| found.findings[job.query_index].postponed = true);
            } else {
                self.search_together(groups[group], batch, request, &mut found);
            }
        }
        repeats.share_findings(&mut found);
        found
    }

    /// Drops what was cached for another model, and notes how this one is to be searched.
    fn adopt(&mut self, model: &InstanceModel, slots: usize) {
        if self.model != model.runtime.identity {
            self.model = model.runtime.identity;
            self.node_counts.clear();
        }
        self.scan = if model.runtime.method == Method::Auto {
            best_scan(&model.basis)
        } else {
            model.runtime.method
        };
        self.rules = Rules::new(model, slots);
    }

    /// Answers the queries that gain nothing from a shared scan, and returns the others.
    fn search_small<'a>(
        &mut self,
        batch: &'a EncodedBatch<'_>,
        request: &Request<'_>,
        repeats: &mut Repeats<'a>,
        found: &mut Found,
    ) -> Vec<Job> {
        let model = batch.model;
        let mut windows = request.part.of_segments(request.segments.len());
        windows
            .iter_mut()
            .for_each(|(segment, _)| *segment += request.segments.start);
        let sharing_pays_from = match (model.runtime.method, self.scan) {
            (Method::Auto, Method::Table) => costs::steps(model, batch.len()) / TABLE_STEPS_PER_LEAF,
            _ => 0,
        };
        let mut jobs = Vec::new();
        self.scopes.clear();
        // Each part starts at another query, so that it comes second for most of them.
        for query_index in request.part.rotation(batch.len()) {
            let query = batch.get(query_index);
            let first = self.scopes.len();
            let settled = self.locate(query, query_index, &windows, request, found);
            let depth = found.findings[query_index].depth;
            let likeness = query.likeness(depth);
            if settled || repeats.recognises(likeness, query_index) {
                self.scopes.truncate(first);
                continue;
            }
            let scopes = &self.scopes[first..];
            let leaves: usize = scopes.iter().map(|scope| scope.leaves.len()).sum();
            let counts_remainder = leaves > MANY_LEAVES && !request.lists_leaves() && !model.has_exemplar_weights();
            let remainder = if counts_remainder {
                Remainder::of(query, depth)
            } else {
                None
            };
            let job = Job {
                query_index,
                scopes: first..self.scopes.len(),
                remainder,
            };
            let needs_search = remainder.is_none_or(|remainder| remainder.others_within.is_some());

            if found.tallies.len() > request.room {
                found.findings[query_index].postponed = true;
            } else if request.options.stops_at(depth, query.values.len()) {
                found.findings[query_index].tallies = self.tally_nodes(query, &job, depth, &mut found.tallies);
                repeats.firsts.insert(likeness, query_index);
            } else if needs_search
                && leaves >= sharing_pays_from
                && scopes.iter().any(|scope| self.is_shared(model, scope))
            {
                if !request.lists_leaves() {
                    repeats.firsts.insert(likeness, query_index);
                }
                jobs.push(job);
                continue;
            } else {
                let measured_before = self.measured;
                self.begin(query, &job, 0, request, found);
                if needs_search {
                    job.scopes.clone().for_each(|scope| self.search_alone(query, scope, 0));
                }
                self.record(query, &job, 0, request, found);
                let was_costly = found.findings[query_index].tallies.len() > MANY_TALLIES
                    || self.measured - measured_before > MANY_MEASURED;
                if was_costly && !request.lists_leaves() {
                    repeats.firsts.insert(likeness, query_index);
                }
            }
            self.scopes.truncate(first);
        }
        jobs
    }

    /// Whether a scan that queries share can cover a scope.
    fn is_shared(&self, model: &InstanceModel, scope: &Scope) -> bool {
        let segment = &model.segments[scope.segment];
        match self.scan {
            Method::Table => segment.lines.is_some(),
            Method::Tiles => segment.tiles.is_some() && scope.node.depth == 0,
            _ => false,
        }
    }

    fn search_together(&mut self, jobs: &[Job], batch: &EncodedBatch<'_>, request: &Request<'_>, found: &mut Found) {
        let model = batch.model;
        jobs.iter()
            .enumerate()
            .for_each(|(lane, job)| self.begin(batch.get(job.query_index), job, lane, request, found));
        let lanes = jobs
            .iter()
            .map(|job| (batch.get(job.query_index), &self.scopes[job.scopes.clone()]));
        if self.scan == Method::Table {
            self.table
                .search(model, &lanes.collect::<Vec<_>>(), request.slots, &mut self.nearest);
        } else {
            for (segment, tiles) in model
                .segments
                .iter()
                .enumerate()
                .filter_map(|(at, segment)| Some((at, segment.tiles.as_ref()?)))
            {
                let at_root = |scope: &&Scope| scope.segment == segment && scope.node.depth == 0;
                let queries: Vec<_> = lanes
                    .clone()
                    .map(|(query, scopes)| (query, scopes.iter().find(at_root)))
                    .collect();
                if queries.iter().any(|(_, scope)| scope.is_some()) {
                    tiles::search(tiles, segment, &queries, &mut self.nearest);
                }
            }
        }
        for (lane, job) in jobs.iter().enumerate() {
            for scope in job.scopes.clone() {
                if !self.is_shared(model, &self.scopes[scope]) {
                    self.search_alone(batch.get(job.query_index), scope, lane);
                }
            }
            self.record(batch.get(job.query_index), job, lane, request, found);
        }
    }

    /// Readies a lane for a query, with what other parts have found for it.
    fn begin(&mut self, query: EncodedQuery<'_>, job: &Job, lane: usize, request: &Request<'_>, found: &Found) {
        self.nearest
            .resize_with(self.nearest.len().max(lane + 1), Nearest::default);
        let nearest = &mut self.nearest[lane];
        nearest.reset(self.rules, query);
        if let Some(shared_bounds) = request.shared_bounds {
            shared_bounds.read(
                job.query_index,
                found.findings.len(),
                found.findings[job.query_index].depth,
                nearest,
            );
        }
        if let Some(distance) = job.remainder.and_then(|remainder| remainder.others_within) {
            nearest.ignore_beyond(distance);
        }
    }

    /// Descends each segment, starts the query's finding and pushes its scopes. Returns whether no search is needed.
    fn locate(
        &mut self,
        query: EncodedQuery<'_>,
        query_index: usize,
        windows: &[(usize, Part)],
        request: &Request<'_>,
        found: &mut Found,
    ) -> bool {
        let options = request.options;
        let features = query.values.len();
        let tree_depth = match options.algorithm {
            Algorithm::Tribl => options.tribl_depth.min(features),
            Algorithm::Tribl2 => features,
            _ => 0,
        };
        let first_scope = self.scopes.len();
        let first_hit = found.hits.len();
        let mut depth = 0;
        let mut identical = false;
        for &(segment, share) in windows {
            let trie = &query.model.segments[segment].trie;
            let window = share.of(trie.len());
            let (node, position) = trie.descend(trie.root(), query.values, tree_depth);
            let (deepest, position) = if node.depth < tree_depth {
                (node.clone(), position)
            } else {
                trie.descend(node.clone(), query.values, features)
            };
            if deepest.depth == features && options.takes_shortcut() && query.emptied_leaf().is_none() {
                identical = true;
                found.hits.extend(
                    window
                        .contains(&position)
                        .then(|| Hit::whole_leaf(0.0, segment, position)),
                );
            }
            if node.depth > depth {
                depth = node.depth;
                self.scopes.truncate(first_scope);
            }
            let leaves = node.leaves.start.max(window.start)..node.leaves.end.min(window.end);
            if node.depth == depth && !leaves.is_empty() {
                self.scopes.push(Scope {
                    segment,
                    node,
                    seed: position.clamp(leaves.start, leaves.end - 1),
                    leaves,
                });
            }
        }
        found.findings[query_index] = Finding {
            depth,
            identical: first_hit..found.hits.len(),
            ..Finding::default()
        };
        identical && (options.shortcut_is_final() || request.slots == 1)
    }

    fn search_alone(&mut self, query: EncodedQuery<'_>, scope: usize, lane: usize) {
        let scope = &self.scopes[scope];
        let nearest = &mut self.nearest[lane];
        let segment = &query.model.segments[scope.segment];
        let scan = match query.model.runtime.method {
            Method::Auto => scope.leaves.len() > FEW_LEAVES,
            method => method == Method::Blocks,
        };
        match segment.blocks.as_ref().filter(|_| scan) {
            Some(blocks) => self.blocks.search(query, blocks, scope, nearest),
            None if self.scan == Method::Blocks && scope.leaves.len() <= FEW_LEAVES => {
                blocks::measure_all(query, scope, nearest)
            }
            None => walk::search(query, scope, nearest),
        }
    }

    /// Completes a finding with the class counts at each distance found.
    fn record(&mut self, query: EncodedQuery<'_>, job: &Job, lane: usize, request: &Request<'_>, found: &mut Found) {
        let first_tally = found.tallies.len();
        let first_hit = found.hits.len();
        self.measured += std::mem::take(&mut self.nearest[lane].offered);
        for ties in self.nearest[lane]
            .sorted()
            .chunk_by(|a, b| a.first.distance == b.first.distance)
        {
            let distance = ties[0].first.distance;
            ties.iter().for_each(|ties| ties.count(query, &mut self.counter));
            found.tallies.extend(
                self.counter
                    .drain()
                    .map(|(class, count)| Tally { distance, class, count }),
            );
            if let Some(most @ 1..) = request.neighbours {
                let mut hits: Vec<_> = ties.iter().flat_map(|ties| ties.hits()).collect();
                found.hits.extend(first_vectors(query, &mut hits, most).flatten());
            }
        }
        if let Some(remainder) = job
            .remainder
            .filter(|remainder| self.nearest[lane].would_admit(remainder.distance))
        {
            self.tally_remainder(query, job, remainder.distance, first_tally, &mut found.tallies);
        }
        query.release();
        let queries = found.findings.len();
        let finding = &mut found.findings[job.query_index];
        if let Some(shared_bounds) = request.shared_bounds {
            shared_bounds.post(job.query_index, queries, finding.depth, &self.nearest[lane]);
        }
        finding.tallies = first_tally..found.tallies.len();
        finding.members = first_hit..found.hits.len();
    }

    /// Appends the class counts of a query's nodes, for TRIBL.
    fn tally_nodes(
        &mut self,
        query: EncodedQuery<'_>,
        job: &Job,
        depth: usize,
        tallies: &mut Vec<Tally>,
    ) -> Range<usize> {
        let first_tally = tallies.len();
        let distance = query.weight_from(depth);
        for scope in &self.scopes[job.scopes.clone()] {
            let counts = class_counts(query.model, scope, &mut self.counter, &mut self.node_counts);
            tallies.extend(counts.iter().map(|&(class, count)| Tally { distance, class, count }));
        }
        first_tally..tallies.len()
    }

    /// Appends, at one distance, all instances in a query's scopes that its tallies so far do not count.
    fn tally_remainder(
        &mut self,
        query: EncodedQuery<'_>,
        job: &Job,
        distance: f64,
        first_tally: usize,
        tallies: &mut Vec<Tally>,
    ) {
        for scope in &self.scopes[job.scopes.clone()] {
            for &(class, count) in class_counts(query.model, scope, &mut self.counter, &mut self.node_counts).iter() {
                self.differences.add(class, count.into());
            }
        }
        for nearer in &tallies[first_tally..] {
            self.differences.add(nearer.class, -i64::from(nearer.count));
        }
        if let Some(held_out) = query.held_out {
            self.differences.add(held_out.class, -1);
        }
        let remaining = self.differences.drain().filter(|&(_, count)| count > 0);
        tallies.extend(remaining.map(|(class, count)| Tally {
            distance,
            class,
            count: count as u32,
        }));
    }
}

/// The classes of all leaves in a scope. Those of large ones are kept, since many queries reach the same few.
fn class_counts<'a>(
    model: &InstanceModel,
    scope: &Scope,
    counter: &mut ClassSums<u32>,
    known: &'a mut FxHashMap<(Identity, Range<usize>), ClassCounts>,
) -> Cow<'a, [(u32, u32)]> {
    let trie = &model.segments[scope.segment].trie;
    let mut count = || {
        trie.classes(scope.leaves.clone())
            .for_each(|stored| counter.add(stored.class, stored.count));
        counter.drain().collect::<Vec<_>>()
    };
    if scope.leaves.len() > LARGE_NODE {
        Cow::Borrowed(known.entry((trie.identity, scope.leaves.clone())).or_insert_with(count))
    } else {
        Cow::Owned(count())
    }
}
