//! What a kernel needs from its caller: threads, a stop signal and somewhere to report progress.

use std::ops::Range;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use rayon::prelude::*;

use crate::{Error, Result};

/// With more than one thread, the kernel must run inside a rayon pool of that size. With one,
/// rayon is never touched: its global pool would hang in a forked child.
#[derive(Debug)]
pub struct Context<'a> {
    threads: usize,
    signals: &'a Signals,
}

/// The state shared between a running kernel and the thread that watches it.
#[derive(Debug, Default)]
pub struct Signals {
    stop: AtomicBool,
    progress: AtomicU64,
}

impl Signals {
    pub fn stop(&self) {
        self.stop.store(true, Relaxed);
    }

    pub fn progress(&self) -> f64 {
        f64::from_bits(self.progress.load(Relaxed))
    }
}

impl<'a> Context<'a> {
    pub fn new(threads: usize, signals: &'a Signals) -> Self {
        Self { threads: threads.max(1), signals }
    }

    /// One thread and nobody watching.
    pub fn unwatched() -> Context<'static> {
        static IDLE: Signals =
            Signals { stop: AtomicBool::new(false), progress: AtomicU64::new(0) };
        Context::new(1, &IDLE)
    }

    /// The same signals on one thread, for work inside a parallel task.
    pub fn serial(&self) -> Self {
        Self::new(1, self.signals)
    }

    pub fn threads(&self) -> usize {
        self.threads
    }

    /// Fails once the caller has asked to stop. Call it at least every few tenths of a second.
    pub fn check(&self) -> Result<()> {
        if self.signals.stop.load(Relaxed) { Err(Error::Interrupted) } else { Ok(()) }
    }

    /// Reports the share of the work that is done; the reported share never falls.
    pub fn report(&self, share: f64) {
        if share > 0.0 {
            // Positive floats order as their bits do.
            self.signals.progress.fetch_max(share.min(1.0).to_bits(), Relaxed);
        }
    }

    /// Runs `work` on every task and returns the results in order. Tasks start in order too, so
    /// put the longest first.
    pub fn map<I: Send, O: Send>(
        &self,
        tasks: impl IntoIterator<Item = I>,
        work: impl Fn(I) -> Result<O> + Sync,
    ) -> Result<Vec<O>> {
        self.map_reusing(tasks, |task, (): &mut ()| work(task))
    }

    /// [`Self::map`], with a scratch value that each thread hands from one task to its next.
    pub fn map_reusing<I: Send, S: Default, O: Send>(
        &self,
        tasks: impl IntoIterator<Item = I>,
        work: impl Fn(I, &mut S) -> Result<O> + Sync,
    ) -> Result<Vec<O>> {
        let checked = |task, scratch: &mut S| self.check().and_then(|()| work(task, scratch));
        let tasks: Vec<I> = tasks.into_iter().collect();
        if self.threads == 1 || tasks.len() < 2 {
            let scratch = &mut S::default();
            return tasks.into_iter().map(|task| checked(task, scratch)).collect();
        }
        let slots: Vec<_> = tasks.iter().map(|_| Mutex::new(None)).collect();
        let queue = Mutex::new(tasks.into_iter().zip(&slots));
        let next = || queue.lock().expect("the queue is never held during work").next();
        (0..self.threads).into_par_iter().try_for_each(|_| {
            let scratch = &mut S::default();
            while let Some((task, slot)) = next() {
                let output = checked(task, scratch).inspect_err(|_| while next().is_some() {})?;
                *slot.lock().expect("each slot has one writer") = Some(output);
            }
            Ok(())
        })?;
        Ok(slots.into_iter().filter_map(|slot| slot.into_inner().ok().flatten()).collect())
    }

    /// [`Self::map`] for work that returns nothing.
    pub fn for_each<I: Send>(
        &self,
        tasks: impl IntoIterator<Item = I>,
        work: impl Fn(I) -> Result<()> + Sync,
    ) -> Result<()> {
        self.map(tasks, work).map(drop)
    }
}

/// `0..total` in consecutive ranges of at most `size`.
pub fn ranges(total: usize, size: usize) -> impl Iterator<Item = Range<usize>> {
    let size = size.max(1);
    (0..total).step_by(size).map(move |start| start..total.min(start + size))
}

/// At most `parts` consecutive ranges of about equal total cost.
pub fn balanced_ranges(costs: &[usize], parts: usize) -> Vec<Range<usize>> {
    let share = costs.iter().sum::<usize>() / parts + 1;
    let (mut found, mut start, mut spent) = (Vec::new(), 0, 0);
    for (index, cost) in costs.iter().enumerate() {
        spent += cost;
        if spent >= share * (found.len() + 1) || index + 1 == costs.len() {
            found.push(start..index + 1);
            start = index + 1;
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn map_keeps_the_order_on_any_number_of_threads() {
        let signals = Signals::default();
        for threads in [1, 3] {
            let squares = Context::new(threads, &signals).map(0..50, |i| Ok(i * i));
            assert_eq!(squares, Ok((0..50).map(|i| i * i).collect()));
        }
    }

    #[test]
    fn a_stop_signal_ends_the_work() {
        let signals = Signals::default();
        signals.stop();
        assert_eq!(Context::new(2, &signals).for_each(0..9, |_| Ok(())), Err(Error::Interrupted));
    }

    #[test]
    fn balanced_ranges_cover_everything() {
        assert_eq!(balanced_ranges(&[9, 1, 1, 1, 0], 2), [0..1, 1..5]);
        assert_eq!(balanced_ranges(&[0, 0], 4), vec![0..2; 1]);
    }
}
