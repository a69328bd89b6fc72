//! Partial results whose bytes are changed, mostly under a checksum that fits them.

use std::cmp::Ordering;
use std::ops::Range;

use arbitrary::{Result, Unstructured};
use reducible::prelude::*;
use reducible::{Error, Partial};
use xxhash_rust::xxh3::xxh3_64;

/// Not all bytes are a value of this.
#[derive(Clone, Copy, Reducible)]
#[repr(u8)]
enum Colour {
    Red = 3,
    Green = 200,
}

type Odd = (bool, Colour, Option<Ordering>);

/// Whether the changed bytes are accepted. It panics if they give anything but a partial result or an error.
pub fn check(bytes: &[u8]) -> Result<bool> {
    let u = &mut Unstructured::new(bytes);
    let odd = |x: f32| -> Odd {
        (x > 9.0, if x > 20.0 { Colour::Red } else { Colour::Green }, x.partial_cmp(&5.0))
    };
    Ok(match u.int_in_range(0..=4)? {
        0 => changed(u, (Sum, Optional(ArgMax), Moments))?.is_some(),
        1 => changed(u, TopK::<3>)?.is_some(),
        2 => changed(u, ExactSum)?.is_some(),
        3 => changed(u, (Histogram::<4>::new(0.0..=50.0).unwrap(), Mean))?.is_some(),
        // Any value is a state of these, so whatever is accepted has to merge.
        _ => {
            let ends = mapped(odd, (First, Last));
            changed(u, ends)?.inspect(|partial| merge_around(partial, ends)).is_some()
        }
    })
}

fn piece<R: Reducer<f32>>(reducer: R, start: usize, len: u8) -> Partial<f32, R> {
    over(0..len).on(&Engine::cpu()).map(|n: u8| f32::from(n)).partial(reducer, start).unwrap()
}

fn merge_around<R: Reducer<f32>>(partial: &Partial<f32, R>, reducer: R) {
    let Range { start, end } = partial.range();
    let (before, after) = (start.min(50), (isize::MAX as usize - end).min(50));
    let mut all = piece(reducer, start - before, before as u8);
    all.merge(partial).and(all.merge(&piece(reducer, end, after as u8))).unwrap();
    assert_eq!(all.range(), start - before..end + after);
    assert_eq!(all.finish().is_ok(), start == before);
}

fn changed<R: Reducer<f32>>(u: &mut Unstructured, reducer: R) -> Result<Option<Partial<f32, R>>> {
    let original = piece(reducer, u.int_in_range(0..=40)?, u.arbitrary()?).to_bytes();
    let mut bytes = original.clone();
    for _ in 0..u.int_in_range(0..=3)? {
        let at = u.choose_index(bytes.len())?;
        let (cut, new) = (u.int_in_range(0..=8.min(bytes.len() - at))?, u.int_in_range(0..=8)?);
        let new = if u.ratio(1, 8)? { new } else { cut };
        bytes.splice(at..at + cut, u.bytes(new)?.iter().copied());
    }
    if bytes != original {
        assert_eq!(Partial::from_bytes(reducer, &bytes).err(), Some(Error::BadPartial));
    }
    if let Some((body, checksum)) = bytes.split_last_chunk_mut() {
        *checksum = xxh3_64(body).to_le_bytes();
    }
    match Partial::from_bytes(reducer, &bytes) {
        Ok(partial) => {
            assert_eq!(partial.to_bytes(), bytes);
            Ok(Some(partial))
        }
        Err(Error::BadPartial | Error::WrongFingerprint) if bytes != original => Ok(None),
        Err(error) => panic!("{error}"),
    }
}
