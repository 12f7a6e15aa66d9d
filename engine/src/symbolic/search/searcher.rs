//! Searching a batch: which queries need a search at all, which can share a scan, and by which method.

use std::ops::Range;

use super::found::{Finding, Found};
use super::likeness::Repeats;
use super::methods::{blocks, table, tiles, walk};
use super::nearest::{Nearest, Rules};
use super::query::{EncodedBatch, EncodedQuery};
use super::remainder::Remainder;
use super::request::Request;
use super::scope::{Scope, descend};
use super::tally::Tallier;
use crate::Part;
use crate::base::identity::Identity;
use crate::base::simd::lanes::LANES;
use crate::symbolic::options::Method;
use crate::symbolic::store::segment::best_scan;

/// Up to this many leaves, measuring them all beats setting up the overlap scan.
const FEW_LEAVES: usize = 8;
/// Measuring a leaf in a walk costs about as much as this many steps of filling a table.
const TABLE_STEPS_PER_LEAF: usize = 16;
/// In fewer leaves than this, those that share nothing with a query are as soon measured as counted.
const MANY_LEAVES: usize = 256;
/// A finding with more tallies than this is worth looking up for each query that follows, in case they are alike.
const MANY_TALLIES: usize = 256;
/// So is one for which more leaves than this were measured.
const MANY_MEASURED: u64 = 2048;
/// A batch this large will reach most pages of the distance cache.
const MANY_QUERIES: usize = 1024;

/// One worker's buffers and caches, for all methods.
#[derive(Default)]
pub(crate) struct Searcher {
    /// The leaves whose distances were worked out to the end, in all searches so far.
    pub measured: u64,
    /// The model that the caches belong to.
    model: Identity,
    /// One for each query that is being searched. A query's place among them is its *lane*.
    nearest: Vec<Nearest>,
    scopes: Vec<Scope>,
    blocks: blocks::Scanner,
    table: table::Scanner,
    tallier: Tallier,
}

impl Searcher {
    pub fn search(&mut self, batch: &EncodedBatch<'_>, request: &Request<'_>) -> Found {
        let model = batch.model;
        if self.model != model.runtime.identity {
            self.model = model.runtime.identity;
            self.tallier.forget_nodes();
        }
        self.scopes.clear();
        let search = BatchSearch {
            buffers: self,
            batch,
            request,
            scan: if model.runtime.method == Method::Auto {
                best_scan(&model.basis)
            } else {
                model.runtime.method
            },
            rules: Rules::new(model, request.slots),
            repeats: Repeats::default(),
            found: Found {
                findings: vec![Finding::default(); batch.len()],
                ..Found::default()
            },
        };
        search.run()
    }
}

/// A query that must be searched.
struct Job {
    query_index: usize,
    /// Its run of the searcher's scopes.
    scopes: Range<usize>,
    /// The leaves in those scopes.
    leaves: usize,
    /// Set if the leaves that share nothing with the query are to be counted, and not searched.
    remainder: Option<Remainder>,
}

impl Job {
    fn has_only_remainder(&self) -> bool {
        self.remainder
            .is_some_and(|remainder| remainder.others_within.is_none())
    }
}

/// The search of one batch.
struct BatchSearch<'a> {
    buffers: &'a mut Searcher,
    batch: &'a EncodedBatch<'a>,
    request: &'a Request<'a>,
    /// The method for scopes of many leaves.
    scan: Method,
    rules: Rules,
    repeats: Repeats<'a>,
    found: Found,
}

impl<'a> BatchSearch<'a> {
    fn run(mut self) -> Found {
        let mut waiting = self.search_singly();
        if waiting.len() >= MANY_QUERIES {
            self.batch.model.distance_cache().warm();
        }
        // Queries with the same first values open the same subtrees, so they should share a scan.
        waiting.sort_unstable_by_key(|job| self.batch.get(job.query_index).values);
        let group_size = if self.scan == Method::Tiles {
            tiles::QUERIES
        } else {
            LANES
        };
        let groups: Vec<&[Job]> = waiting.chunks(group_size).collect();
        for group in self.request.part.rotation(groups.len()) {
            if self.has_room() {
                self.search_together(groups[group]);
            } else {
                for job in groups[group] {
                    self.postpone(job);
                }
            }
        }
        self.repeats.share_findings(&mut self.found);
        self.found
    }

    /// Searches the queries that gain nothing from a shared scan, and returns the others.
    fn search_singly(&mut self) -> Vec<Job> {
        let shares = self.request.shares();
        // Filling a table costs the same however few leaves there are to scan.
        let sharing_pays_from = match (self.batch.model.runtime.method, self.scan) {
            (Method::Auto, Method::Table) => {
                table::steps_per_query(self.batch.model, self.batch.len()) / TABLE_STEPS_PER_LEAF
            }
            _ => 0,
        };
        let mut waiting = Vec::new();
        // Parts start at different queries, so that a part usually finds another part's distance bound already posted
        // and can prune with it.
        for query_index in self.request.part.rotation(self.batch.len()) {
            let query = self.batch.get(query_index);
            let first_scope = self.buffers.scopes.len();
            if let Some(job) = self.job_for(query, query_index, &shares) {
                if !self.has_room() {
                    self.postpone(&job);
                } else if self.request.options.stops_at(self.depth_of(&job), query.values.len()) {
                    self.answer_from_nodes(query, &job);
                } else if job.leaves >= sharing_pays_from && self.can_share_a_scan(&job) {
                    self.remember(query, &job);
                    waiting.push(job);
                    continue;
                } else {
                    self.search_alone(query, &job);
                }
            }
            self.buffers.scopes.truncate(first_scope);
        }
        waiting
    }

    /// Descends the tries and starts the query's finding. There is no job if an identical vector settles the query, or
    /// if an earlier query is like it.
    #[inline]
    fn job_for(&mut self, query: EncodedQuery<'a>, query_index: usize, shares: &[(usize, Part)]) -> Option<Job> {
        let options = self.request.options;
        let scopes = &mut self.buffers.scopes;
        let first_scope = scopes.len();
        let first_hit = self.found.hits.len();
        let descent = descend(query, options, shares, scopes, &mut self.found.hits);
        self.found.findings[query_index] = Finding {
            depth: descent.depth,
            identical: first_hit..self.found.hits.len(),
            ..Finding::default()
        };

        // If the identical vector's classes tie, the retry needs a search after all. That asks for more than one slot.
        let is_settled = descent.has_shortcut && (options.shortcut_is_final() || self.request.slots == 1);
        if is_settled || self.repeats.recognises(query.likeness(descent.depth), query_index) {
            return None;
        }
        let leaves = scopes[first_scope..].iter().map(|scope| scope.leaves.len()).sum();
        let may_count = leaves > MANY_LEAVES && !self.request.lists_leaves() && !query.model.has_exemplar_weights();
        let remainder = if may_count {
            Remainder::of(query, descent.depth)
        } else {
            None
        };
        Some(Job {
            query_index,
            scopes: first_scope..scopes.len(),
            leaves,
            remainder,
        })
    }

    fn answer_from_nodes(&mut self, query: EncodedQuery<'a>, job: &Job) {
        let depth = self.depth_of(job);
        let first_tally = self.found.tallies.len();
        let scopes = &self.buffers.scopes[job.scopes.clone()];
        self.buffers
            .tallier
            .tally_nodes(query.model, scopes, query.weight_from(depth), &mut self.found.tallies);
        self.found.findings[job.query_index].tallies = first_tally..self.found.tallies.len();
        self.repeats.remember(query.likeness(depth), job.query_index);
    }

    #[inline]
    fn search_alone(&mut self, query: EncodedQuery<'a>, job: &Job) {
        let measured_before = self.buffers.measured;
        self.begin(query, job, 0);
        if !job.has_only_remainder() {
            for scope in job.scopes.clone() {
                self.search_scope(query, scope, 0);
            }
        }
        self.finish(query, job, 0);
        let tallies = self.found.findings[job.query_index].tallies.len();
        if tallies > MANY_TALLIES || self.buffers.measured - measured_before > MANY_MEASURED {
            self.remember(query, job);
        }
    }

    /// Searches a group of queries with one scan, and then each by itself in the scopes that the scan cannot cover.
    fn search_together(&mut self, jobs: &[Job]) {
        let batch = self.batch;
        for (lane, job) in jobs.iter().enumerate() {
            self.begin(batch.get(job.query_index), job, lane);
        }
        let Searcher {
            scopes, nearest, table, ..
        } = &mut *self.buffers;
        let queries: Vec<_> = jobs.iter().map(|job| batch.get(job.query_index)).collect();
        let scopes: Vec<_> = jobs.iter().map(|job| &scopes[job.scopes.clone()]).collect();
        match self.scan {
            Method::Table => table.search(&queries, &scopes, self.request.slots, nearest),
            _ => tiles::search(&queries, &scopes, nearest),
        }
        for (lane, (job, query)) in jobs.iter().zip(queries).enumerate() {
            for scope in job.scopes.clone() {
                if !self.is_covered_by_shared_scan(&self.buffers.scopes[scope]) {
                    self.search_scope(query, scope, lane);
                }
            }
            self.finish(query, job, lane);
        }
    }

    /// Readies a lane for a query, with what other parts have found for it.
    #[inline]
    fn begin(&mut self, query: EncodedQuery<'_>, job: &Job, lane: usize) {
        let depth = self.depth_of(job);
        if lane == self.buffers.nearest.len() {
            self.buffers.nearest.push(Nearest::default());
        }
        let nearest = &mut self.buffers.nearest[lane];
        nearest.reset(self.rules, query);
        if let Some(shared_bounds) = self.request.shared_bounds {
            shared_bounds.read(job.query_index, self.batch.len(), depth, nearest);
        }
        if let Some(distance) = job.remainder.and_then(|remainder| remainder.others_within) {
            nearest.ignore_beyond(distance);
        }
    }

    /// Searches one scope for one query, by the overlap scan if that applies and pays, and else by the walk.
    #[inline]
    fn search_scope(&mut self, query: EncodedQuery<'_>, scope: usize, lane: usize) {
        let scope = &self.buffers.scopes[scope];
        let nearest = &mut self.buffers.nearest[lane];
        let is_small = scope.leaves.len() <= FEW_LEAVES;
        let wants_blocks = match query.model.runtime.method {
            Method::Auto => !is_small,
            method => method == Method::Blocks,
        };
        match &query.model.segments[scope.segment].blocks {
            Some(blocks) if wants_blocks => self.buffers.blocks.search(query, blocks, scope, nearest),
            _ if self.scan == Method::Blocks && is_small => blocks::measure_all(query, scope, nearest),
            _ => walk::search(query, scope, nearest),
        }
    }

    /// Completes a query's finding with the class counts at each distance found.
    #[inline]
    fn finish(&mut self, query: EncodedQuery<'_>, job: &Job, lane: usize) {
        let Searcher {
            measured,
            nearest,
            scopes,
            tallier,
            ..
        } = &mut *self.buffers;
        let nearest = &mut nearest[lane];
        let found = &mut self.found;
        let first_tally = found.tallies.len();
        let first_hit = found.hits.len();
        *measured += std::mem::take(&mut nearest.offered);
        tallier.tally_hits(query, nearest.sorted(), self.request.neighbours.unwrap_or(0), found);
        if let Some(Remainder { distance, .. }) = job.remainder
            && nearest.would_admit(distance)
        {
            tallier.tally_remainder(
                query,
                &scopes[job.scopes.clone()],
                distance,
                first_tally,
                &mut found.tallies,
            );
        }
        query.release();

        let finding = &mut found.findings[job.query_index];
        finding.tallies = first_tally..found.tallies.len();
        finding.members = first_hit..found.hits.len();
        if let Some(shared_bounds) = self.request.shared_bounds {
            shared_bounds.post(job.query_index, self.batch.len(), finding.depth, nearest);
        }
    }

    #[inline]
    fn can_share_a_scan(&self, job: &Job) -> bool {
        let scopes = &self.buffers.scopes[job.scopes.clone()];
        !job.has_only_remainder() && scopes.iter().any(|scope| self.is_covered_by_shared_scan(scope))
    }

    /// A segment of very few leaves has no arrays for any scan, and the scan of points covers only whole tries.
    #[inline]
    fn is_covered_by_shared_scan(&self, scope: &Scope) -> bool {
        let segment = &self.batch.model.segments[scope.segment];
        match self.scan {
            Method::Table => segment.lines.is_some(),
            Method::Tiles => segment.tiles.is_some() && scope.node.depth == 0,
            _ => false,
        }
    }

    /// Lets later queries that are like this one take its finding. The leaves that are listed depend on more than that.
    fn remember(&mut self, query: EncodedQuery<'a>, job: &Job) {
        if !self.request.lists_leaves() {
            self.repeats
                .remember(query.likeness(self.depth_of(job)), job.query_index);
        }
    }

    fn depth_of(&self, job: &Job) -> usize {
        self.found.findings[job.query_index].depth
    }

    fn has_room(&self) -> bool {
        self.found.tallies.len() <= self.request.room
    }

    fn postpone(&mut self, job: &Job) {
        self.found.findings[job.query_index].postponed = true;
    }
}
