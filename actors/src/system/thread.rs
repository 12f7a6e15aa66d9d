//! An actor on a thread of its own.

use std::thread::{Builder, JoinHandle};

use actix::{Actor, Addr, Context};
use tokio::task::LocalSet;

use crate::Error;

/// actix's usual size of a mailbox.
const MAILBOX: usize = 16;

/// A running actor. Its thread ends when it stops, or when its last address is dropped.
pub(super) struct ActorThread<A: Actor> {
    pub address: Addr<A>,
    thread: JoinHandle<()>,
}

impl<A: Actor<Context = Context<A>>> ActorThread<A> {
    /// This is no `Arbiter`, because an idle one waits in a table that the whole process shares. A child of `fork`
    /// inherits that table without the threads, and its own actors then miss their wake-ups.
    pub fn start(name: &str, make: impl FnOnce() -> A + Send + 'static) -> Result<Self, Error> {
        let (sender, mailbox) = actix::dev::channel::channel(MAILBOX);
        let run = move || {
            let tasks = LocalSet::new();
            tasks.spawn_local(Context::with_receiver(mailbox).into_future(make()));
            pollster::block_on(tasks);
        };
        let thread = Builder::new().name(name.into()).spawn(run).map_err(Error::Thread)?;
        Ok(ActorThread {
            address: Addr::new(sender),
            thread,
        })
    }

    /// Gives up the address, and waits for the thread to end.
    pub fn join(self) {
        drop(self.address);
        // A thread that panicked has nothing left to clean up.
        _ = self.thread.join();
    }
}
