//! Inputs of more than 2^32 items, through the public API. They need an optimised build.

use reducible::Error;
use reducible::prelude::*;

fn lengths(engine: &Engine) -> Result<(), Error> {
    let mut xs = vec![1_u8; (1 << 31) + 1];
    for len in [(1 << 31) - 1, 1 << 31, (1 << 31) + 1] {
        xs[len - 2..len].copy_from_slice(&[1, 2]);
        assert_eq!(
            over(&xs[..len]).on(engine).reduce((Sum, ArgMax))?,
            (len as u64 + 1, (len - 1, 2))
        );
    }
    xs = vec![0; (1 << 32) + 9];
    (xs[5], xs[(1 << 32) + 5]) = (3, 4);
    let xs = engine.upload(&xs)?;
    assert_eq!((over(&xs).argmax()?, over(&xs).sum()?), ((4_294_967_301, 4), 7));
    Ok(())
}

#[test]
#[cfg_attr(debug_assertions, ignore = "gigabytes are too slow for a debug build")]
fn lengths_past_32_bits_on_the_cpu() -> Result<(), Error> {
    lengths(&Engine::cpu())
}

#[test]
#[ignore = "needs a GPU"]
fn lengths_past_32_bits_on_the_gpu() -> Result<(), Error> {
    lengths(&Engine::cuda(0)?)
}

fn sums(engine: &Engine) -> Result<(), Error> {
    let repeated = |len| over(&[u32::MAX]).on(engine).strided(0, &[len], &[0]);
    assert_eq!(repeated((1 << 32) + 1).sum()?, u64::MAX);
    assert_eq!(repeated((1 << 32) + 2).sum(), Err(Error::Overflow));
    assert_eq!(repeated((1 << 32) + 2).mean()?, u32::MAX.into());

    let piece = engine.upload(&vec![u32::MAX; 1 << 26])?;
    let (mut mean, mut sum) = (Running::new(Mean), Running::new(Sum));
    for _ in 0..65 {
        mean.push(over(&piece))?;
        sum.push(over(&piece))?;
    }
    assert_eq!((mean.finish()?, sum.finish()), (u32::MAX.into(), Err(Error::Overflow)));
    Ok(())
}

#[test]
#[cfg_attr(debug_assertions, ignore = "billions of items are too slow for a debug build")]
fn sums_past_64_bits_on_the_cpu() -> Result<(), Error> {
    sums(&Engine::cpu())
}

#[test]
#[ignore = "needs a GPU"]
fn sums_past_64_bits_on_the_gpu() -> Result<(), Error> {
    sums(&Engine::cuda(0)?)
}

/// On the CPU, only the last check `partitions` the items.
fn groups(engine: &Engine, partitions: bool) -> Result<(), Error> {
    let (half, len) = ((1 << 31) + 5, (1 << 32) + 10);
    let mut xs = vec![0_u8; len];
    (xs[4], xs[(1 << 32) + 5], xs[(1 << 32) + 8]) = (1, 2, 1);
    let xs = engine.upload(&xs)?;
    let both = (Sum, ArgMax);

    assert_eq!(
        over(&xs).shape(&[2, half]).axes(&[1]).reduce(both)?,
        [(1, (4, 1)), (3, (1 << 31, 2))]
    );
    assert_eq!(
        over(&xs).shape(&[half, 2]).axes(&[0]).reduce(both)?,
        [(2, (2, 1)), (2, ((1 << 31) + 2, 2))]
    );
    assert_eq!(over(&xs).strided(len - 1, &[len], &[-1]).reduce(both)?, (4, (4, 2)));
    let offsets = [3, len - 3, len];
    assert_eq!(over(&xs).segments(&offsets).reduce(both)?, [(3, ((1 << 32) + 2, 2)), (1, (1, 1))]);
    let counts = [(0, 4), (1, 1), (0, 1 << 32), (2, 1), (0, 2), (1, 1), (0, 1)];
    assert_eq!(over(&xs).runs(&xs).count()?, counts);
    assert_eq!(over(&xs).by_key(&xs, 3).count()?, [len - 3, 2, 1]);
    if !partitions {
        return Ok(());
    }
    assert_eq!(
        over(&xs).by_key(&xs, 3).reduce((Count, ArgMax))?,
        [(len - 3, (0, 0)), (2, (4, 1)), (1, ((1 << 32) + 5, 2))]
    );
    Ok(())
}

#[test]
#[cfg_attr(debug_assertions, ignore = "gigabytes are too slow for a debug build")]
fn groups_past_32_bits_on_the_cpu() -> Result<(), Error> {
    groups(&Engine::cpu(), false)
}

#[test]
#[ignore = "needs a GPU"]
fn groups_past_32_bits_on_the_gpu() -> Result<(), Error> {
    groups(&Engine::cuda(0)?, true)
}

#[test]
#[ignore = "needs 32 GB of memory"]
fn a_partition_past_32_bits_on_the_cpu() -> Result<(), Error> {
    groups(&Engine::cpu(), true)
}

/// The stream is one piece over and over, so only the reduction could make memory grow.
fn twenty_gibibytes(engine: &Engine) -> Result<(), Error> {
    let (len, mut running) = ((1 << 28) + 3, Running::new((Sum, ArgMax)));
    let mut piece = vec![1_u8; len];
    for number in 0..80 {
        piece[7] = number;
        running.push(over(&piece).on(engine))?;
    }
    assert_eq!(running.finish()?, (80 * (len as u64 - 1) + 79 * 40, (79 * len + 7, 79)));
    Ok(())
}

#[test]
#[cfg_attr(debug_assertions, ignore = "gigabytes are too slow for a debug build")]
fn a_stream_of_twenty_gibibytes_on_the_cpu() -> Result<(), Error> {
    twenty_gibibytes(&Engine::cpu())
}

#[test]
#[ignore = "needs a GPU"]
fn a_stream_of_twenty_gibibytes_on_the_gpu() -> Result<(), Error> {
    twenty_gibibytes(&Engine::cuda(0)?)
}

fn sequences(engine: &Engine) -> Result<(), Error> {
    let (len, late) = ((1 << 32) + 40, (1 << 32) + 5);
    let mut xs = vec![0_u8; len];
    (xs[4], xs[late], xs[late + 30]) = (1, 2, 4);
    let (mut xs, mut outputs) = (engine.upload(&xs)?, engine.upload(&xs)?);
    assert_eq!(over(&xs).top_k(4)?, [(late + 30, 4), (late, 2), (4, 1), (0, 0)]);
    assert_eq!(over(&xs).quantiles(&[0.5, 1.0])?, [0.0, 4.0]);

    assert_eq!(over(&xs).windows(20).reduce_into(reducible::BitOr, &mut outputs)?, len - 19);
    assert_eq!(
        over(&outputs).runs(&outputs).count()?,
        [(1, 5), (0, late - 24), (2, 20), (0, 10), (4, 5), (0, 14), (4, 1), (0, 4)]
    );
    over(&mut xs).prefixes().reduce_in_place(WrappingSum)?;
    assert_eq!(over(&xs).runs(&xs).count()?, [(0, 4), (1, late - 4), (3, 30), (7, 5)]);
    Ok(())
}

#[test]
#[cfg_attr(debug_assertions, ignore = "gigabytes are too slow for a debug build")]
fn prefixes_windows_and_selections_past_32_bits_on_the_cpu() -> Result<(), Error> {
    sequences(&Engine::cpu())
}

#[test]
#[ignore = "needs a GPU"]
fn prefixes_windows_and_selections_past_32_bits_on_the_gpu() -> Result<(), Error> {
    sequences(&Engine::cuda(0)?)
}
