//! Runs a kernel away from the interpreter, while the calling thread watches for Ctrl-C.

use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;

use pyo3::exceptions::{PyKeyboardInterrupt, PyMemoryError, PyOSError, PyValueError};
use pyo3::prelude::*;
use scantly_core::context::Signals;
use scantly_core::{Context, Error, Result};

const WATCH_INTERVAL: Duration = Duration::from_millis(50);
/// Below about this many operations, starting threads costs more than it saves.
const SMALL_WORK: usize = 2_000_000;
/// Work for one thread needs a second only to watch it, and this much ends before the first look.
const BRIEF_WORK: usize = 50_000_000;

pub fn to_python(error: Error) -> PyErr {
    match error {
        Error::Interrupted => PyKeyboardInterrupt::new_err(()),
        Error::Memory { .. } => PyMemoryError::new_err(error.to_string()),
        _ => PyValueError::new_err(error.to_string()),
    }
}

/// How a kernel should run.
#[derive(FromPyObject)]
pub struct Job {
    threads: usize,
    /// Called with the share of the work that is done.
    progress: Option<Py<PyAny>>,
}

impl Job {
    /// Runs `kernel` in a pool of its own, because rayon's global pool hangs in a forked child.
    pub fn run<R: Send>(
        &self,
        py: Python<'_>,
        kernel: impl FnOnce(&Context) -> Result<R> + Send,
    ) -> PyResult<R> {
        let mut kernel = Some(kernel);
        let mut output = None;
        // Erasing the types compiles the pool and its watcher once, not once for each kernel.
        self.watch(py, &mut |context| output = kernel.take().map(|kernel| kernel(context)))?;
        output.unwrap_or(Err(Error::Interrupted)).map_err(to_python)
    }

    /// Like [`Self::run`], but on the calling thread when `operations` is small.
    pub fn run_sized<R: Send>(
        &self,
        py: Python<'_>,
        operations: usize,
        kernel: impl FnOnce(&Context) -> Result<R> + Send,
    ) -> PyResult<R> {
        if operations > if self.threads > 1 { SMALL_WORK } else { BRIEF_WORK } {
            return self.run(py, kernel);
        }
        py.detach(|| kernel(&Context::unwatched())).map_err(to_python)
    }

    fn watch(&self, py: Python<'_>, kernel: &mut (dyn FnMut(&Context) + Send)) -> PyResult<()> {
        let threads = self.threads.max(1);
        let mut workers = Vec::new();
        let builder =
            rayon::ThreadPoolBuilder::new().num_threads(threads).spawn_handler(|worker| {
                workers.push(std::thread::Builder::new().spawn(|| worker.run())?);
                Ok(())
            });
        let pool = builder.build().map_err(|e| {
            PyOSError::new_err(format!("could not start {threads} threads ({e}); lower n_jobs"))
        })?;
        let signals = &Signals::default();
        py.detach(|| {
            let (running, finished) = channel::<()>();
            let outcome = pool.in_place_scope(|scope| {
                scope.spawn(move |_| {
                    kernel(&Context::new(threads, signals));
                    drop(running);
                });
                while finished.recv_timeout(WATCH_INTERVAL) == Err(RecvTimeoutError::Timeout) {
                    Python::attach(|py| self.poll(py, signals)).inspect_err(|_| signals.stop())?;
                }
                Ok(())
            });
            // Once these threads have ended, the next call's inherit their heaps instead of
            // growing new ones.
            drop(pool);
            workers.into_iter().for_each(|worker| drop(worker.join()));
            outcome
        })
    }

    fn poll(&self, py: Python<'_>, signals: &Signals) -> PyResult<()> {
        py.check_signals()?;
        if let Some(progress) = &self.progress {
            progress.call1(py, (signals.progress(),))?;
        }
        Ok(())
    }
}
