//! `powm sqr --prove`: the crate's prover, with the progress, checkpoints and signals of `sqr`.

use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use anyhow::Result;
use powm::{Number, Prover};

use super::Run;

/// A save takes some milliseconds, so the gaps start no shorter than this. They double up to the longest.
const SHORTEST_UNSAVED: Duration = Duration::from_secs(1);
const LONGEST_UNSAVED: Duration = Duration::from_secs(30);

/// The result and its proof.
pub fn finish(mut prover: Prover, run: &Run) -> Result<(Number, Number)> {
    let position = |progress: f64| (progress * run.count as f64) as u64;
    if let Some(checkpoint) = &run.checkpoint {
        if checkpoint.load_proof(&mut prover)? {
            run.resumed(prover.squarings_done(), position(prover.progress()));
        }
        // A file that cannot be written should show now, not in a week.
        if prover.progress() < 1.0 {
            checkpoint.write(&prover.checkpoint()?)?;
        }
    }

    let start = Instant::now();
    loop {
        let (faults, now) = (prover.faults(), start.elapsed());
        let pause = now + now.clamp(SHORTEST_UNSAVED, LONGEST_UNSAVED);
        let answer = prover.run(|progress| {
            run.bar.set_position(position(progress));
            let goes_on = !run.is_interrupted() && start.elapsed() < pause;
            if goes_on { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        })?;
        if prover.faults() > faults {
            run.note("a check found a hardware error; the work that it spoiled is done again");
        }
        if let Some(checkpoint) = &run.checkpoint {
            let saved = checkpoint.write(&prover.checkpoint()?);
            run.after_save(saved, prover.squarings_done(), answer.is_some())?;
        }
        if let Some(answer) = answer {
            return Ok(answer);
        }
    }
}
