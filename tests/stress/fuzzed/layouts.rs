//! Arbitrary shapes, strides, axes, chains, widths, offsets, keys and bitmaps, against a model in wide integers.

use arbitrary::Error::IncorrectFormat;
use arbitrary::{Result, Unstructured};
use reducible::prelude::*;
use reducible::{Bitmap, Error};

/// A valid layout with more places than this is not run.
const MAX_RUN: usize = 1 << 12;

/// The positions of each group's items, or `None` if the layout has to be refused.
type Model = Option<Vec<Vec<u32>>>;

/// What the library gave, and what it should have read.
type Case = (std::result::Result<Vec<Polynomial>, Error>, Model);

/// The items are their own positions. This tells each group's items and their order.
#[derive(Clone, Copy, Debug, PartialEq, Reducible)]
struct Polynomial(u64, u64);

impl Polynomial {
    fn of(item: u32) -> Self {
        Self(u64::from(item) + 1, 0x9e37_79b9_7f4a_7c15)
    }
}

impl Monoid for Polynomial {
    fn identity() -> Self {
        Self(0, 1)
    }

    fn combine(self, next: Self) -> Self {
        Self(self.0.wrapping_mul(next.1).wrapping_add(next.0), self.1.wrapping_mul(next.1))
    }
}

/// Whether the layout that these bytes describe is valid. It panics if the library gets it wrong.
pub fn check(bytes: &[u8]) -> Result<bool> {
    let u = &mut Unstructured::new(bytes);
    let len = u.int_in_range(0..=300)?;
    let (found, model) =
        u.choose(&[dense, strided, mixed, broadcast, segments, keys, bitmap, windows])?(u, len)?;
    let fold = |group: &Vec<u32>| {
        group.iter().copied().map(Polynomial::of).fold(Polynomial::identity(), Polynomial::combine)
    };
    let expected: Option<Vec<_>> = model.map(|groups| groups.iter().map(fold).collect());
    assert_eq!(found.as_ref().ok(), expected.as_ref(), "{:?}", found.as_ref().err());
    Ok(found.is_ok())
}

/// A query over so many items.
macro_rules! positions {
    ($len:expr) => {
        over(Vec::from_iter(0..$len as u32)).on(&Engine::cpu()).map(Polynomial::of)
    };
}

fn dense(u: &mut Unstructured, len: usize) -> Result<Case> {
    let (shape, axes, count) = shape_and_axes(u)?;
    let len = count.filter(|_| len > 40).unwrap_or(len);
    let model = (count == Some(len)).then(|| {
        let stride = |axis: usize| shape[axis + 1..].iter().product::<usize>() as isize;
        along(0, &shape, &Vec::from_iter((0..shape.len()).map(stride)), &axes, len)
    });
    Ok((positions!(len).shape(&shape).axes(&axes).combine(), model.flatten()))
}

fn strided(u: &mut Unstructured, len: usize) -> Result<Case> {
    let (shape, axes, count) = shape_and_axes(u)?;
    let (offset, too_many) = (number(u, 200)? as usize, u.ratio(1, 20)?);
    let strides =
        (0..shape.len() + usize::from(too_many)).map(|_| Ok((number(u, 40)? - 15) as isize));
    let strides = strides.collect::<Result<Vec<_>>>()?;
    let model =
        count.filter(|_| !too_many).and_then(|_| along(offset, &shape, &strides, &axes, len));
    Ok((positions!(len).strided(offset, &shape, &strides).axes(&axes).combine(), model))
}

/// A strided chain beside a range in the same shape.
fn mixed(u: &mut Unstructured, len: usize) -> Result<Case> {
    let ((shape, axes, count), items) = (shape_and_axes(u)?, Vec::from_iter(0..len as u32));
    let (offset, cut) = (number(u, 200)? as usize, u.int_in_range(0..=len)?);
    let strides =
        shape.iter().map(|_| Ok((number(u, 40)? - 15) as isize)).collect::<Result<Vec<_>>>()?;
    let model = count.and_then(|_| along(offset, &shape, &strides, &axes, len));
    let parts = [&items[..cut], &[], &items[cut..]];
    let source = (
        0..count.unwrap_or(0),
        reducible::strided(reducible::chain(&parts), offset, &shape, &strides),
    );
    Ok((
        over(source).on(&Engine::cpu()).axes(&axes).map(|(_, item)| Polynomial::of(item)).combine(),
        model,
    ))
}

fn broadcast(u: &mut Unstructured, len: usize) -> Result<Case> {
    let (shape, own, count) = shape_and_axes(u)?;
    let lens = own
        .iter()
        .map(|&axis| shape.get(axis).copied())
        .collect::<Option<Vec<_>>>()
        .filter(|_| count.is_some());
    let needed =
        lens.as_ref().map(|lens| lens.iter().fold(1_usize, |all, &len| all.saturating_mul(len)));
    let len = needed.filter(|&needed| len > 40 && needed < MAX_RUN).unwrap_or(len);
    let model = lens.filter(|_| needed == Some(len)).and_then(|lens| {
        let stride = |axis| {
            own.iter()
                .position(|&own| own == axis)
                .map_or(0, |place| lens[place + 1..].iter().product::<usize>() as isize)
        };
        along(0, &shape, &Vec::from_iter((0..shape.len()).map(stride)), &own, len)
    });
    let source = reducible::broadcast(0..len as u32, &shape, &own);
    Ok((over(source).on(&Engine::cpu()).axes(&own).map(Polynomial::of).combine(), model))
}

fn windows(u: &mut Unstructured, len: usize) -> Result<Case> {
    let width = number(u, 40)? as usize;
    let model = (width > 0)
        .then(|| Vec::from_iter(0..len as u32).windows(width).map(<[_]>::to_vec).collect());
    Ok((positions!(len).windows(width).combine(), model))
}

/// With the number of items, if the shape is within the limits.
fn shape_and_axes(u: &mut Unstructured) -> Result<(Vec<usize>, Vec<usize>, Option<usize>)> {
    let shape = list(u, 14, |u| Ok(number(u, 5)? as usize))?;
    let axes = list(u, shape.len() + 1, |u| Ok(number(u, shape.len())? as usize))?;
    let places = shape.iter().fold(1_usize, |places, &len| places.saturating_mul(len.max(1)));
    if (MAX_RUN..=1 << 40).contains(&places) {
        return Err(IncorrectFormat);
    }
    let count = (shape.len() <= 12 && places < MAX_RUN).then(|| shape.iter().product());
    Ok((shape, axes, count))
}

fn segments(u: &mut Unstructured, len: usize) -> Result<Case> {
    let mut offsets = list(u, 40, |u| number(u, len + 1))?;
    if u.arbitrary()? {
        offsets.sort();
    }
    let fits = offsets.is_sorted() && offsets.iter().all(|n| (0..=len as i128).contains(n));
    let groups = offsets.windows(2).map(|pair| (pair[0] as u32..pair[1] as u32).collect());
    let model = (fits && !offsets.is_empty()).then(|| groups.collect());
    Ok((positions!(len).segments(&offsets).combine(), model))
}

fn keys(u: &mut Unstructured, len: usize) -> Result<Case> {
    let count = number(u, 300)? as usize;
    // No machine has room for the results of more.
    if (MAX_RUN..1 << 56).contains(&count) {
        return Err(IncorrectFormat);
    }
    let keys = (0..len + usize::from(u.ratio(1, 20)?))
        .map(|_| u.int_in_range(0..=count.clamp(1, 300) as i64 - 1));
    let mut keys = keys.collect::<Result<Vec<_>>>()?;
    if let Ok(index) = u.choose_index(keys.len()) {
        keys[index] = number(u, 301)? as i64;
    }
    let is_below = |&key: &i64| usize::try_from(key).is_ok_and(|key| key < count);
    let fits = count < MAX_RUN && keys.len() == len && keys.iter().all(is_below);
    let group = |key| (0..len as u32).filter(|&n| keys[n as usize] == key as i64).collect();
    let model = fits.then(|| (0..count).map(group).collect());
    Ok((positions!(len).by_key(&keys, count).combine(), model))
}

fn bitmap(u: &mut Unstructured, len: usize) -> Result<Case> {
    let (offset, bits) = (number(u, 40)? as usize, number(u, 0)? as usize ^ len);
    let bytes = u.int_in_range(0..=50).and_then(|size| u.bytes(size))?;
    let fits = bits == len && offset as u128 + bits as u128 <= 8 * bytes.len() as u128;
    let is_set = |bit: usize| bytes[bit / 8] >> (bit % 8) & 1 == 1;
    let model =
        fits.then(|| vec![(0..len as u32).filter(|&n| is_set(offset + n as usize)).collect()]);
    let found = positions!(len).mask(Bitmap::new(bytes, offset, bits)).combine();
    Ok((found.map(|only| vec![only]), model))
}

/// Mostly up to `usual`, and else near a power of two of either sign.
fn number(u: &mut Unstructured, usual: usize) -> Result<i128> {
    if u.ratio(29, 30)? {
        return u.int_in_range(0..=usual as i128);
    }
    let near = (1_i128 << u.int_in_range(0..=65)?) + u.int_in_range(-2..=2)?;
    Ok(if u.arbitrary()? { near } else { -near })
}

/// Mostly a few, and at most `longest`.
fn list<T>(
    u: &mut Unstructured,
    longest: usize,
    item: impl Fn(&mut Unstructured) -> Result<T>,
) -> Result<Vec<T>> {
    let longest = if u.ratio(1, 4)? { longest } else { longest.div_ceil(4) };
    (0..u.int_in_range(0..=longest)?).map(|_| item(u)).collect()
}

fn along(offset: usize, shape: &[usize], strides: &[isize], axes: &[usize], len: usize) -> Model {
    let (reduced, kept): (Vec<_>, Vec<_>) = (0..shape.len()).partition(|axis| axes.contains(axis));
    let steps = |axes: &[usize]| {
        axes.iter().fold(vec![0], |starts: Vec<i128>, &axis| {
            let steps = (0..shape[axis] as i128).map(|step| step * strides[axis] as i128);
            starts.iter().flat_map(|start| steps.clone().map(move |step| start + step)).collect()
        })
    };
    let position =
        |step: i128| u32::try_from(offset as i128 + step).ok().filter(|&n| (n as usize) < len);
    let group = |start| steps(&reduced).into_iter().map(|step| position(start + step)).collect();
    (reduced.len() == axes.len()).then(|| steps(&kept).into_iter().map(group).collect())?
}
