//! From bytes to evidence: every format as people save it, the sieve, the limits, and damaged input.

#[path = "../common/mod.rs"]
mod common;

mod archives;
mod audit;
mod clusters;
mod damage;
mod joining;
mod limits;
mod logs;
mod samples;
mod saved;
mod sieve;

use kubectl_whyscale::evidence::{Collector, Query};
use kubectl_whyscale::read::{Options, stream};
use proptest::test_runner::{Config, RngSeed};

fn try_read(input: impl AsRef<[u8]>) -> anyhow::Result<Collector> {
    stream("input", input.as_ref(), Options::new(&Query::default()))
}

#[track_caller]
fn read(input: impl AsRef<[u8]>) -> Collector {
    try_read(input).unwrap()
}

/// `PROPTEST_CASES` and `PROPTEST_RNG_SEED` make a longer or another run.
fn seeded(cases: u32) -> Config {
    let given = Config::default();
    let is_set = |name| std::env::var_os(name).is_some();
    Config {
        cases: if is_set("PROPTEST_CASES") { given.cases } else { cases },
        rng_seed: if is_set("PROPTEST_RNG_SEED") { given.rng_seed } else { RngSeed::Fixed(7) },
        failure_persistence: None,
        max_shrink_iters: 10,
        ..given
    }
}
