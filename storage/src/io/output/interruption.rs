//! Keeps Ctrl-C from ending the process while a temporary file has a name.
//!
//! No signal handler is involved. The system holds a signal back only if every thread blocks it. So all threads do, but
//! for one *receiver*, which blocks it on request. At all other times the signal acts as it always would, and at once,
//! so a run cannot commit half its input because the same Ctrl-C ended the program that fed it.

use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{PoisonError, RwLock};

#[cfg(unix)]
use nix::sys::signal::{SigSet, SigmaskHow, Signal};

/// The way to the receiver, if there is one. It is locked for reading while a temporary file has a name.
static REQUESTS: RwLock<Option<Sender<Request>>> = RwLock::new(None);

/// Asks the receiver to block the signals. Each channel tells its news by being closed.
struct Request {
    blocked: Sender<()>,
    finished: Receiver<()>,
}

/// Runs `work`, during which a temporary file has a name. Calls must not be nested.
pub(super) fn uninterrupted<T>(work: impl FnOnce() -> T) -> T {
    let requests = REQUESTS.read().unwrap_or_else(PoisonError::into_inner);
    let (blocked, is_blocked) = mpsc::channel();
    let (_unfinished, finished) = mpsc::channel();
    if let Some(requests) = &*requests {
        _ = requests.send(Request { blocked, finished });
        _ = is_blocked.recv();
    }
    work()
}

/// Waits until no thread is in the middle of renaming outputs.
///
/// A program that handles signals itself calls this before it exits, so that it leaves no temporary file.
pub fn wait_for_commits() {
    drop(REQUESTS.write());
}

/// While this lives, SIGINT, SIGTERM, SIGHUP and SIGQUIT wait for any outputs that are being renamed.
///
/// Make one at the top of `main`, before any thread starts. It changes the signal mask, which threads and child processes
/// inherit, so it is the program's to choose. It does nothing outside Unix.
pub struct DeferredSignals {
    #[cfg(unix)]
    former_mask: SigSet,
}

impl DeferredSignals {
    /// Starts deferring. It fails only if no thread can be started.
    pub fn start() -> std::io::Result<DeferredSignals> {
        #[cfg(unix)]
        {
            let signals = SigSet::from_iter([Signal::SIGHUP, Signal::SIGINT, Signal::SIGQUIT, Signal::SIGTERM]);
            let (sender, requests) = mpsc::channel();
            let (started, has_started) = mpsc::channel::<()>();
            std::thread::Builder::new().name("signals".into()).spawn(move || {
                drop(started);
                receive(signals, requests)
            })?;
            // A new thread blocks all signals until it runs.
            _ = has_started.recv();
            *REQUESTS.write().unwrap_or_else(PoisonError::into_inner) = Some(sender);
            Ok(DeferredSignals {
                former_mask: signals.thread_swap_mask(SigmaskHow::SIG_BLOCK)?,
            })
        }
        #[cfg(not(unix))]
        Ok(DeferredSignals {})
    }
}

#[cfg(unix)]
fn receive(signals: SigSet, requests: Receiver<Request>) -> nix::Result<()> {
    for Request { blocked, finished } in requests {
        let former_mask = signals.thread_swap_mask(SigmaskHow::SIG_BLOCK)?;
        drop(blocked);
        _ = finished.recv();
        former_mask.thread_set_mask()?;
    }
    Ok(())
}

#[cfg(unix)]
impl Drop for DeferredSignals {
    fn drop(&mut self) {
        *REQUESTS.write().unwrap_or_else(PoisonError::into_inner) = None;
        _ = self.former_mask.thread_set_mask();
    }
}
