//! Every multiplier that this CPU runs, beside the one that `auto` takes.

use anyhow::Result;
use powm::internal::{Burst, Choice, Moduli, Multiplier, Shape, guard, pow};
use powm_cli::bench::report::cpu_name;

use crate::powers::{self, Entry, Task};
use crate::{Options, page};

/// The count of moduli, and their length.
const SHAPES: [(usize, usize); 16] = [
    (1, 256),
    (1, 512),
    (1, 768),
    (1, 1024),
    (1, 2048),
    (1, 3072),
    (1, 4096),
    (1, 6144),
    (2, 256),
    (2, 512),
    (2, 1024),
    (2, 1536),
    (2, 2048),
    (3, 1024),
    (4, 1024),
    (4, 1536),
];

/// A constant-time power for each task, in the groups that the choice makes.
fn enter(tasks: &[Task], choice: Choice) -> Result<Entry<'_>> {
    let lists = [
        |task: &Task| task.modulus.to_u64_digits(),
        |task: &Task| task.base.to_u64_digits(),
        |task: &Task| task.exponents[0].to_u64_digits(),
    ];
    let [moduli, bases, exponents] = lists.map(|list| tasks.iter().map(list).collect::<Vec<_>>());
    let groups = guard(|guard| Moduli::plan(guard, &slices(&moduli), choice, Burst::Long))?;
    let size = tasks.len().div_ceil(groups.len());
    let call = move |_| {
        let mut results = moduli.clone();
        let inputs = bases.chunks(size).zip(exponents.chunks(size));
        for ((group, out), (bases, exponents)) in groups.iter().zip(results.chunks_mut(size)).zip(inputs) {
            let mut out: Vec<_> = out.iter_mut().map(Vec::as_mut_slice).collect();
            guard(|guard| pow(guard, group, &mut out, &slices(bases), &slices(exponents), group.bits()))?;
        }
        Ok(results)
    };
    let is_right = move |_, results: &Vec<Vec<u64>>| {
        Ok(results.iter().zip(tasks).all(|(result, task)| powers::from_words(result) == *task.power(0)))
    };
    Ok(powers::entry(1, call, is_right))
}

fn slices(numbers: &[Vec<u64>]) -> Vec<&[u64]> {
    numbers.iter().map(Vec::as_slice).collect()
}

pub fn measure(options: &Options) -> Result<String> {
    let all: Vec<_> = Multiplier::available().filter(|multiplier| multiplier.name != "portable").collect();
    let mut header = vec!["moduli".to_owned(), "`auto`".to_owned()];
    header.extend(all.iter().map(|multiplier| format!("`{}`", multiplier.name)));
    let mut lines = Vec::new();
    for (count, bits) in SHAPES {
        let tasks: Vec<_> = (0..count).map(|seed| Task::new(bits, seed as u64)).collect();
        let serves = |multiplier: &Multiplier| {
            (1..=count).any(|count| (multiplier.holds)(Shape { count, bits }))
                && (count % 2 == 0 || (multiplier.holds)(Shape { count: 1, bits }))
        };
        let choices = all.iter().filter(|multiplier| serves(multiplier)).map(|&each| Choice::Forced(each));
        let mut entries: Vec<_> = [Choice::Auto]
            .into_iter()
            .chain(choices)
            .map(|choice| enter(&tasks, choice))
            .collect::<Result<_>>()?;
        let mut times =
            powers::best_times(&mut entries, options.row_time() / 2)?.into_iter().map(page::figure);
        let mut line = vec![format!("{count} of {bits} bits")];
        line.extend(times.next());
        line.extend(all.iter().map(|each| serves(each).then(|| times.next()).flatten().unwrap_or_default()));
        lines.push(line);
    }
    Ok(format!(
        "{}\n\nMicroseconds for a constant-time power modulo each, with exponents as long and without set-up, in \
         the best slice on one core of {}.",
        page::table(header, lines),
        cpu_name()
    ))
}
