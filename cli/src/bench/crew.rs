//! The same work on many CPUs at once, as on a server at its peak.
//!
//! The threads last as long as the race, since a new one pays for its first use of each key.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, mpsc};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use anyhow::{Context as _, Result};

use super::race::Contestant;

type Job = Arc<dyn Fn(&mut dyn Contestant) -> Result<Duration> + Send + Sync>;

struct Member {
    jobs: mpsc::Sender<Job>,
    results: mpsc::Receiver<Result<Duration>>,
    thread: JoinHandle<()>,
}

/// Contestants that each have a thread. Each makes all the calls, and the crew's time is their mean.
pub struct Crew(Vec<Member>);

impl Crew {
    pub fn new(contestants: impl Iterator<Item = Result<Box<dyn Contestant + Send>>>) -> Result<Self> {
        let mut crew = Self(Vec::new());
        for contestant in contestants {
            let mut contestant = contestant?;
            let ((jobs, inbox), (outbox, results)) = (mpsc::channel::<Job>(), mpsc::channel());
            let work = move || inbox.iter().for_each(|job| _ = outbox.send(job(&mut *contestant)));
            let thread = thread::Builder::new().spawn(work).context("cannot start a thread for each CPU")?;
            crew.0.push(Member { jobs, results, thread });
        }
        Ok(crew)
    }

    /// Has every member do `job`, and returns the sum of their times.
    fn run(&self, job: Job) -> Result<Duration> {
        self.0.iter().for_each(|member| _ = member.jobs.send(job.clone()));
        self.0.iter().map(|member| member.results.recv().context("a thread has failed")?).sum()
    }
}

impl Contestant for Crew {
    fn time(&mut self, calls: u32) -> Result<Duration> {
        let asleep = AtomicUsize::new(self.0.len());
        let total = self.run(Arc::new(move |contestant| {
            // Waking many CPUs takes a good part of a slice, for which the first would have a core to itself.
            asleep.fetch_sub(1, Relaxed);
            while asleep.load(Relaxed) > 0 {
                thread::yield_now();
            }
            contestant.time(calls)
        }))?;
        Ok(total / self.0.len().try_into()?)
    }

    fn check(&mut self) -> Result<()> {
        self.run(Arc::new(|contestant| contestant.check().map(|()| Duration::ZERO))).map(drop)
    }
}

impl Drop for Crew {
    /// OpenSSL cleans up as the process exits, and no thread may be in it then.
    fn drop(&mut self) {
        for Member { jobs, thread, .. } in self.0.drain(..) {
            drop(jobs);
            _ = thread.join();
        }
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Barrier;

    use super::*;

    /// Claims so many microseconds for each call, and cannot end a slice before the others have begun it.
    struct Fake(u64, Arc<Barrier>);

    impl Contestant for Fake {
        fn time(&mut self, calls: u32) -> Result<Duration> {
            self.1.wait();
            Ok(Duration::from_micros(self.0) * calls)
        }

        fn check(&mut self) -> Result<()> {
            anyhow::ensure!(self.0 > 0, "the answer is wrong");
            Ok(())
        }
    }

    fn crew(micros: [u64; 3]) -> Crew {
        let barrier = Arc::new(Barrier::new(micros.len()));
        Crew::new(micros.into_iter().map(|micros| Ok(Box::new(Fake(micros, barrier.clone())) as _))).unwrap()
    }

    #[test]
    fn the_members_work_at_once_and_the_time_is_their_mean() {
        assert_eq!(crew([10, 20, 60]).time(5).unwrap(), Duration::from_micros(150));
    }

    #[test]
    fn every_members_answer_is_checked() {
        assert!(crew([1, 1, 1]).check().is_ok());
        assert_eq!(crew([1, 1, 0]).check().unwrap_err().to_string(), "the answer is wrong");
    }
}
