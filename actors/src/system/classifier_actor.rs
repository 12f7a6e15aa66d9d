//! The classifier actor: it does one step of one batch at a time.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use actix::{Actor, ActorContext, Context, Handler, Message, MessageResult};
use nimbl_engine::Part;

use super::Workload;

/// Queries, with the version of the model that will answer them.
pub(super) struct Batch<W: Workload> {
    pub number: u64,
    pub workload: Arc<W>,
    pub queries: W::Queries,
    pub shared_bounds: W::SharedBounds,
}

pub(super) enum Action<W: Workload> {
    Answer,
    Search(Part),
    Merge(Vec<W::Found>),
}

/// One piece of work. It is shared with the actor, so the supervisor can send it again.
pub(super) struct Step<W: Workload> {
    pub batch: Arc<Batch<W>>,
    pub action: Action<W>,
}

pub(super) enum Receipt<W: Workload> {
    Answered(Vec<W::Answer>),
    Searched(W::Found),
    Refused(nimbl_engine::Error),
    Panicked(String),
}

pub(super) struct Perform<W: Workload>(pub Arc<Step<W>>);

impl<W: Workload> Message for Perform<W> {
    type Result = Receipt<W>;
}

pub(super) struct ClassifierActor<W: Workload> {
    scratch: W::Scratch,
}

impl<W: Workload> ClassifierActor<W> {
    pub fn new() -> Self {
        ClassifierActor {
            scratch: W::Scratch::default(),
        }
    }
}

impl<W: Workload> Actor for ClassifierActor<W> {
    type Context = Context<Self>;
}

impl<W: Workload> Handler<Perform<W>> for ClassifierActor<W> {
    type Result = MessageResult<Perform<W>>;

    fn handle(&mut self, Perform(step): Perform<W>, context: &mut Context<Self>) -> Self::Result {
        let Batch {
            workload,
            queries,
            shared_bounds,
            ..
        } = &*step.batch;
        let scratch = &mut self.scratch;
        // Unwind-safe because the only thing changed is the scratch, and after a panic it goes with the actor.
        let outcome = catch_unwind(AssertUnwindSafe(|| match &step.action {
            Action::Answer => workload.answer(queries, scratch).map(Receipt::Answered),
            Action::Search(part) => workload
                .search(queries, *part, shared_bounds, scratch)
                .map(Receipt::Searched),
            Action::Merge(parts) => workload.merge(queries, parts, scratch).map(Receipt::Answered),
        }));
        MessageResult(match outcome {
            Ok(receipt) => receipt.unwrap_or_else(Receipt::Refused),
            Err(panic) => {
                context.stop();
                let text = panic
                    .downcast_ref::<String>()
                    .map(String::as_str)
                    .or_else(|| panic.downcast_ref::<&str>().copied());
                Receipt::Panicked(text.unwrap_or("a panic").to_string())
            }
        })
    }
}
