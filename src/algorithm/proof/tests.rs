use super::plan::Plan;
use super::*;
use crate::kernel::{Session, Slot, watched};
use crate::testing::{choices, number, random, two_to};
use fastrand::Rng;
use num_bigint::BigUint;
use std::cell::RefCell;
use std::ops::ControlFlow::{self, Break, Continue};

type Damage = Box<dyn FnMut(&mut Session, &mut Slot)>;

thread_local!(static DAMAGE: RefCell<Option<Damage>> = const { RefCell::new(None) });

/// The prover calls this after each block and each row.
pub fn strike(session: &mut Session, x: &mut Slot) {
    DAMAGE.with_borrow_mut(|damage| damage.as_mut().map(|damage| damage(session, x)));
}

struct Job {
    n: BigUint,
    x: BigUint,
    count: u64,
}

impl Job {
    fn new(bits: usize, count: u64) -> Self {
        let mut rng = Rng::with_seed(count);
        let n = random(&mut rng, bits) | BigUint::from(1u8);
        let x =
            std::iter::repeat_with(|| random(&mut rng, bits - 1)).find(|x| x.modinv(&n).is_some()).unwrap();
        Self { n, x, count }
    }

    fn modulus(&self, choice: Choice) -> Moduli {
        Moduli::new(&Guard::new(), &self.n.to_u64_digits(), choice).unwrap()
    }

    fn prover(&self, choice: Choice) -> Result<Prover, Error> {
        Prover::new_vartime(&Guard::new(), self.modulus(choice), &self.x.to_u64_digits(), self.count)
    }

    fn with_claim<T>(&self, y: &BigUint, work: impl FnOnce(Claim) -> Result<T, Error>) -> T {
        let (modulus, base, result) =
            (&self.modulus(Choice::Auto), &self.x.to_u64_digits(), &y.to_u64_digits());
        work(Claim { modulus, base, count: self.count, result }).unwrap()
    }

    fn verify(&self, y: &BigUint, proof: &BigUint) -> bool {
        self.with_claim(y, |claim| verify_vartime(&Guard::new(), claim, &proof.to_u64_digits()))
    }

    fn challenge(&self, y: &BigUint) -> BigUint {
        number(&self.with_claim(y, |claim| challenge(&Guard::new(), claim)))
    }

    fn result(&self) -> BigUint {
        self.x.modpow(&two_to(self.count as usize), &self.n)
    }

    /// What the definition gives for the challenge of `y`, true or not.
    fn proof_for(&self, y: &BigUint) -> BigUint {
        let quotient = two_to(self.count as usize) / (self.challenge(y) * 2u8);
        let proof = self.x.modpow(&quotient, &self.n);
        (&self.n - &proof).min(proof)
    }

    fn answer(&self) -> [BigUint; 2] {
        let y = self.result();
        let proof = self.proof_for(&y);
        [y, proof]
    }
}

/// Whether the prover finishes before `watch` stops it.
fn run(prover: &mut Prover, watch: impl Fn(f64) -> ControlFlow<()>) -> Result<bool, Error> {
    Ok(watched(Some(&watch), |guard| prover.run(guard))?.is_some())
}

fn finish(prover: &mut Prover) -> Result<[BigUint; 2], Error> {
    Ok(prover.run(&Guard::new())?.unwrap().map(number))
}

#[test]
fn proofs_are_those_of_the_definition() {
    let counts = (0..6).chain(250..300).chain([511, 512, 513, 4096, 10_007, 65_536, 300_001]);
    let short = counts.map(|count| (Choice::Auto, Job::new(2 + count as usize % 190, count)));
    let long =
        choices().into_iter().flat_map(|choice| [1024, 2050].map(|bits| (choice, Job::new(bits, 3001))));
    for (choice, job) in short.chain(long) {
        let (mut prover, answer) = (job.prover(choice).unwrap(), job.answer());
        assert_eq!(finish(&mut prover).as_ref(), Ok(&answer), "{choice:?} {}", job.count);
        assert!(prover.faults == 0 && prover.progress() == 1.0 && job.verify(&answer[0], &answer[1]));
    }
}

/// Random proofs almost never meet an estimate that is too small.
#[test]
fn a_digit_is_right_on_both_sides_of_each_multiple_of_the_prime() {
    let in_words = |x: &BigUint| std::array::from_fn(|i| x.iter_u64_digits().nth(i).unwrap_or(0));
    let ends = [two_to(255) + 95u8, two_to(256) - 189u8, random(&mut Rng::with_seed(1), 256) | two_to(255)];
    for (prime, width) in ends.iter().flat_map(|prime| [1, 7, 12].map(|width| (prime, width))) {
        let reciprocal = quotient::reciprocal(&in_words(prime));
        for below in (1..=1u64 << width).map(|multiple| (prime * multiple - 1u8) >> width) {
            for start in [&below + 1u8, &below + two_to(200), below].map(|start| start % prime) {
                let (mut remainder, whole) = (in_words(&start), start << width);
                let digit = quotient::divide(&mut remainder, width, &in_words(prime), reciprocal);
                assert_eq!((digit.into(), remainder), (&whole / prime, in_words(&(&whole % prime))));
            }
        }
    }
}

#[test]
fn a_proof_holds_for_its_own_claim_alone() {
    let job = Job::new(512, 1000);
    let (n, [y, proof]) = (&job.n, job.answer());
    for other in [&y + 1u8, &y + n, n - &y, BigUint::ZERO] {
        assert!(!job.verify(&other, &proof) && !job.verify(&other, &job.proof_for(&other)));
    }
    for other in [&proof + 1u8, &proof + n, n - &proof, BigUint::ZERO, n.clone()] {
        assert!(!job.verify(&y, &other));
    }
    // The first two have the same result.
    let others = [
        (n, n - &job.x, 1000),
        (n, n + &job.x, 1000),
        (n, job.x.clone(), 999),
        (&(n + 2u8), job.x.clone(), 1000),
    ];
    assert!(others.into_iter().all(|(n, x, count)| !Job { n: n.clone(), x, count }.verify(&y, &proof)));
}

#[test]
fn the_cheater_who_negates_the_result_beats_the_plain_scheme_and_not_this_one() {
    let job = Job::new(512, 1000);
    let (n, lie) = (&job.n, &job.n - job.result());
    let prime = job.challenge(&lie);
    let forged = n - job.x.modpow(&(two_to(1000) / &prime), n);
    assert_eq!(forged.modpow(&prime, n) * job.x.modpow(&(two_to(1000) % &prime), n) % n, lie);
    for proof in [forged, job.proof_for(&lie)] {
        assert!(!job.verify(&lie, &proof) && !job.verify(&lie, &(n - &proof)));
    }
}

#[test]
fn values_that_meet_the_equation_but_are_not_units_are_refused() {
    let (p, q) = (two_to(127) - 1u8, two_to(89) - 1u8);
    for (n, x) in
        [(&p * &q, p.clone()), (&p * &q, BigUint::ZERO), (1u8.into(), BigUint::ZERO), (p.clone(), &p + 2u8)]
    {
        let job = Job { n, x, count: 1000 };
        let [y, proof] = job.answer();
        assert!(job.prover(Choice::Auto).err() == Some(Error::UnprovableBase) && !job.verify(&y, &proof));
    }
    // A result and a proof that are true modulo `q`, and zero modulo `p`.
    let job = Job { n: &p * &q, x: 5u8.into(), count: 1000 };
    let zero_modulo_p = |value: BigUint| value * &p * p.modinv(&q).unwrap() % &job.n;
    let y = zero_modulo_p(job.result());
    let proof = zero_modulo_p(job.proof_for(&y));
    assert!(!job.verify(&y, &proof) && !job.verify(&y, &(&job.n - &proof)));
}

#[test]
fn a_run_goes_on_from_any_stop_or_checkpoint_on_any_kernel() {
    let (job, choices, mut rng) = (Job::new(600, 20_011), choices(), Rng::with_seed(1));
    fastrand::seed(1);
    let (mut prover, mut resumed) = (job.prover(Choice::Auto).unwrap(), [0; 2]);
    while !run(&mut prover, |_| if fastrand::u8(..4) == 0 { Break(()) } else { Continue(()) }).unwrap() {
        if rng.bool() {
            let (saved, progress) = (prover.checkpoint().unwrap(), prover.progress());
            prover = job.prover(choices[rng.usize(..choices.len())]).unwrap();
            prover.resume(&saved).unwrap();
            assert_eq!(prover.progress(), progress);
            resumed[usize::from(prover.squarings_done() == job.count)] += 1;
        }
        assert_eq!(prover.faults, 0);
    }
    let mut last = job.prover(Choice::Auto).unwrap();
    last.resume(&prover.checkpoint().unwrap()).unwrap();
    assert_eq!((last.progress(), finish(&mut last), last.faults), (1.0, Ok(job.answer()), 0));
    assert!(resumed.iter().all(|&times| times > 1), "{resumed:?}");
}

#[test]
fn a_checkpoint_that_is_damaged_or_foreign_changes_nothing() {
    let job = Job::new(100, 3000);
    let mut prover = job.prover(Choice::Auto).unwrap();
    run(&mut prover, |done| if done < 0.1 { Continue(()) } else { Break(()) }).unwrap();
    let saved = prover.checkpoint().unwrap();
    for at in 0..saved.len() {
        let mut flipped = saved.clone();
        flipped[at] ^= 1;
        assert_eq!(
            [prover.resume(&flipped), prover.resume(&saved[..at])],
            [Err(Error::DamagedCheckpoint); 2]
        );
    }
    let (n, x) = (&job.n, &job.x);
    for (n, x, count) in [(n, n - x, 3000), (n, x.clone(), 3001), (&(n + x * 2u8), x.clone(), 3000)] {
        let mut other = Job { n: n.clone(), x, count }.prover(Choice::Auto).unwrap();
        assert_eq!((other.resume(&saved), other.squarings_done()), (Err(Error::ForeignCheckpoint), 0));
    }
    assert_eq!(finish(&mut prover), Ok(job.answer()));
}

fn strike_once(at: u64, damage: fn(&mut Session, &mut Slot)) {
    let mut calls = 0..;
    DAMAGE.set(Some(Box::new(move |session, x| {
        if calls.next() == Some(at) {
            damage(session, x)
        }
    })));
}

#[test]
fn a_fault_anywhere_is_found_and_made_up_for() {
    let job = Job::new(100, 700);
    let (plan, answer) = (Plan::new(100, 700), job.answer());
    let damages: [fn(&mut Session, &mut Slot); 3] =
        [|session, x| session.square(x), |_, x| x.clear(), |session, x| session.load(x, &[&[7]])];
    for (at, damage) in
        (0..700u64.div_ceil(plan.block) + plan.rows).flat_map(|at| damages.map(|damage| (at, damage)))
    {
        strike_once(at, damage);
        let mut prover = job.prover(Choice::Auto).unwrap();
        assert_eq!((finish(&mut prover).as_ref(), prover.faults), (Ok(&answer), 1), "{at}");
    }
}

#[test]
fn a_lasting_fault_ends_a_run_however_often_it_stops() {
    for (step, in_proof) in
        [Continue(()), Break(())].into_iter().flat_map(|step| [(step, false), (step, true)])
    {
        let mut prover = Job::new(100, 700).prover(Choice::Auto).unwrap();
        DAMAGE.set(None);
        while in_proof && prover.squarings_done() < 700 {
            run(&mut prover, |_| Break(())).unwrap();
        }
        DAMAGE.set(Some(Box::new(|_, x| x.clear())));
        let error = (0..1000).find_map(|_| run(&mut prover, |_| step).err());
        assert_eq!((error, prover.faults), (Some(Error::FaultyMachine), 5));
    }
}

#[test]
fn every_checkpoint_can_mend_a_faulty_proof() {
    let job = Job::new(100, 700);
    let mut prover = job.prover(Choice::Auto).unwrap();
    while prover.squarings_done() < 700 {
        run(&mut prover, |_| Break(())).unwrap();
    }
    strike_once(0, |session, x| session.load(x, &[&[7]]));
    let mut saved = Vec::new();
    while !run(&mut prover, |_| Break(())).unwrap() {
        saved.push(prover.checkpoint().unwrap());
    }
    assert_eq!(prover.faults, 1);
    for checkpoint in saved {
        prover = job.prover(Choice::Auto).unwrap();
        prover.resume(&checkpoint).unwrap();
        assert_eq!(finish(&mut prover), Ok(job.answer()));
    }
}

#[test]
fn a_value_that_changes_in_memory_is_neither_saved_nor_used() {
    for in_table in [false, true] {
        let mut prover = Job::new(100, 3000).prover(Choice::Auto).unwrap();
        run(&mut prover, |done| if done < 0.3 { Continue(()) } else { Break(()) }).unwrap();
        *(if in_table { &mut prover.state.table[5] } else { &mut prover.state.value[0] }) ^= 4;
        assert_eq!([prover.checkpoint().err(), finish(&mut prover).err()], [Some(Error::FaultyMachine); 2]);
    }
}

#[test]
fn any_long_run_has_a_plan_with_few_products_and_a_small_table() {
    for bits in [3, 1024, 2048, 16_384, 65_536] {
        for count in (22..64).flat_map(|t| [1 << t, (3 << (t - 1)) + 1]).chain([u64::MAX]) {
            let plan = Plan::new(bits, count);
            assert!(plan.products(count) * 100 < u128::from(count) * 14, "{bits} {count} {plan:?}");
            assert!((plan.entries(count) - 1) * bits <= 1 << 28 && plan.entries(count) < 1 << 16);
            assert!(plan.stride().is_multiple_of(plan.block) && plan.block <= 4096);
        }
    }
}

#[test]
fn the_longest_run_takes_under_256_mb_on_any_kernel() {
    for (len, choice) in
        [32, 256, 512, 1024].into_iter().flat_map(|len| choices().into_iter().map(move |c| (len, c)))
    {
        let modulus = Moduli::new(&Guard::new(), &vec![u64::MAX; len], choice).unwrap();
        let entries = Plan::new(64 * len, u64::MAX).entries(u64::MAX);
        // Plain, in the checkpoint that it resumed from and in the next, as a slot, and its digit's state.
        let bytes = entries * (3 * 8 * len + modulus.slot_bytes() + 40);
        assert!(bytes < 200_000_000, "{choice:?} takes {bytes} bytes at {len} words");
    }
}
