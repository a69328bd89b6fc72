//! The checks of `fuzz/`, on seeded bytes.

mod layouts;
mod partials;
mod ranks;
mod shards;

/// The share of the seeded inputs that `check` says were accepted.
fn accepted_share(check: fn(&[u8]) -> arbitrary::Result<bool>) -> f64 {
    let (mut rng, mut bytes, turns) = (fastrand::Rng::with_seed(3), [0; 2000], 4000);
    let mut is_accepted = || {
        rng.fill(&mut bytes);
        check(&bytes) == Ok(true)
    };
    (0..turns).filter(|_| is_accepted()).count() as f64 / f64::from(turns)
}

#[test]
fn any_layout_is_refused_or_read_rightly() {
    assert!((0.1..0.9).contains(&accepted_share(layouts::check)));
}

#[test]
fn any_bytes_are_refused_or_are_a_partial_result() {
    assert!((0.1..0.9).contains(&accepted_share(partials::check)));
}

#[test]
fn any_message_between_ranks_is_refused_or_gives_results() {
    assert!((0.1..0.9).contains(&accepted_share(shards::check)));
}
