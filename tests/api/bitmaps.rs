//! Masks that are bitmaps, and Arrow's columns with nulls.

use arrow_array::{Array, BooleanArray, Float32Array};
use reduce_core::data::bits;
use reducible::cudarc_0_19::cudarc::driver::CudaContext;
use reducible::ndarray_0_17::ndarray::{Array2, Axis};
use reducible::prelude::*;
use reducible::{Bitmap, Error, check};

/// A third of its items are null, and NaN lies under those.
fn column(len: usize) -> Float32Array {
    let mut rng = fastrand::Rng::with_seed(1);
    let valid: Vec<_> = (0..len).map(|_| rng.u8(..3) > 0).collect();
    let values = valid.iter().map(|&valid| if valid { rng.f32() - 0.3 } else { f32::NAN });
    let values: Vec<_> = values.collect();
    Float32Array::new(values.into(), Some(valid.into()))
}

/// The column's own values and bitmap, and the same mask as `bool`s.
fn parts(column: &Float32Array) -> (&[f32], Bitmap<&[u8]>, Vec<bool>) {
    let nulls = column.nulls().unwrap();
    let bitmap = Bitmap::new(nulls.validity(), nulls.offset(), nulls.len());
    (column.values(), bitmap, nulls.iter().collect())
}

on_each_engine! {
    fn sliced_arrow_columns_give_the_bits_of_bools(engine) {
        let whole = column(70_100);
        let short = (0..10).flat_map(|offset| [0, 1, 7, 17, 24, 25, 33].map(|len| (offset, len)));
        for (offset, len) in short.chain([(0, 70_100), (3, 1024), (13, 70_001), (70_095, 5)]) {
            let sliced = whole.slice(offset, len);
            let (values, bitmap, bools) = parts(&sliced);
            let reducer = (Sum, Count, Optional(ArgMax));
            let found = over(values).on(engine).mask(bitmap).reduce(reducer)?;
            let expected = over(values).on(&Engine::cpu()).mask(&bools).reduce(reducer)?;
            assert_eq!(bits(&found), bits(&expected), "{offset} {len}");
            assert!(found.0.is_finite() && found.1 == len - sliced.null_count());
        }
    }

    fn a_bitmap_is_addressed_like_its_input(engine) {
        let sliced = column(12_100).slice(21, 12_000);
        let (values, bitmap, bools) = parts(&sliced);
        let keys: Vec<u16> = (0..12_000).map(|n| n / 3 * 7 % 300).collect();
        macro_rules! compare {
            ($($grouping:tt)+) => {
                let found = over(values).on(engine).mask(bitmap).$($grouping)+.sum()?;
                let expected = over(values).on(&Engine::cpu()).mask(&bools).$($grouping)+.sum()?;
                let [found, expected] = [found, expected].map(|all| Vec::from_iter(all.iter().map(bits)));
                assert_eq!(found, expected, stringify!($($grouping)+));
            };
        }
        compare!(shape(&[100, 120]).axes(&[0]));
        compare!(shape(&[300, 40]).axes(&[1]));
        compare!(shape(&[2, 6000]).axes(&[1]));
        compare!(strided(11_999, &[3, 4000], &[-1, -3]).axes(&[1]));
        compare!(segments(&[5, 5, 18, 1043, 11_999]));
        compare!(by_key(&keys, 300));
        compare!(runs(&keys));
    }

    fn a_bitmap_is_a_source_too(engine) {
        let flags = BooleanArray::from_iter((0..5000).map(|n| Some(n % 7 == 3 || n % 11 == 0)));
        let flags = flags.values().slice(5, 4990);
        let bitmap = Bitmap::new(flags.values(), flags.offset(), flags.len());
        let set = over((bitmap, 0..4990)).on(engine).map(device_fn!(|(bit, at): (bool, u64)| if bit { at } else { 0 }));
        assert_eq!(set.sum()?, flags.set_indices().sum::<usize>() as u128);
    }

    fn uploaded_bytes_mask_uploaded_items(engine) {
        let (items, bytes) = (engine.upload(&[4, 0, 2])?, engine.upload(&[0_u8, 0b1000_0000, 0b10])?);
        let quotients = || over(&items).map(device_fn!(|x: i32| 8 / x));
        assert_eq!(quotients().mask(Bitmap::new(&bytes, 15, 3)).sum()?, 6);
        assert_eq!(quotients().mask(Bitmap::new(vec![0b1010], 1, 3)).sum()?, 6);
        let short = Error::ShortBitmap { offset: 22, len: 3, bytes: 3 };
        assert_eq!(quotients().mask(Bitmap::new(&bytes, 22, 3)).sum(), Err(short));
    }
}

#[test]
fn a_bitmap_that_does_not_fit_is_refused() {
    let count = |offset, len| over(&[1; 9]).mask(Bitmap::new(&[0xff; 2], offset, len)).count();
    assert_eq!(count(7, 9), Ok(9));
    assert_eq!(count(0, 8), Err(Error::UnequalLengths { first: 9, other: 8 }));
    for (offset, len) in [(8, 9), (99, 9), (usize::MAX, 9), (1, usize::MAX)] {
        assert_eq!(count(offset, len), Err(Error::ShortBitmap { offset, len, bytes: 2 }));
    }
    assert_eq!(over(Bitmap::new(&[], 0, 0)).count(), Ok(0));
}

#[test]
fn a_bitmap_beside_an_array_follows_its_row_major_order() {
    let matrix = Array2::from_shape_fn((2, 3), |(row, column)| 3 * row + column);
    let bitmap = |len| Bitmap::new(&[0b10_1011], 0, len);
    assert_eq!(over(&matrix).mask(bitmap(6)).axes(&[1]).count(), Ok(vec![2, 2]));
    assert_eq!(over(matrix.t()).mask(bitmap(6)).axes(&[1]).sum(), Ok(vec![3, 4, 5]));
    let with_gaps = matrix.index_axis(Axis(1), 0);
    assert_eq!(over(with_gaps).mask(Bitmap::new(&[0b10], 0, 2)).sum(), Ok(3));
}

#[test]
fn every_backend_reads_the_same_bits() -> Result<(), Error> {
    let sliced = column(3000).slice(11, 2900);
    let (values, bitmap, _) = parts(&sliced);
    assert!(!check::backends_agree(over(values).mask(bitmap), Sum)?.is_empty());
    assert!(!check::backends_agree(over(values).mask(bitmap), ArgMin)?.is_empty());
    Ok(())
}

#[test]
#[ignore = "needs a GPU"]
fn a_cudarc_view_is_a_bitmap_on_the_gpu() -> Result<(), Box<dyn std::error::Error>> {
    let stream = CudaContext::new(0)?.new_stream()?;
    let (items, bytes) =
        (stream.clone_htod(&[1_i32, 2, 4])?, stream.clone_htod(&[0_u8, 0b1_1000])?);
    assert_eq!(over(&items).mask(Bitmap::new(bytes.slice(1..), 2, 3)).sum()?, 6);
    let apart = over(&[1, 2, 4]).mask(Bitmap::new(&bytes, 0, 3)).count();
    assert!(matches!(apart, Err(Error::DifferentDevices { .. })));
    Ok(())
}

#[test]
#[ignore = "needs NVRTC"]
fn a_bitmap_compiles_with_nvrtc() -> Result<(), Error> {
    let bitmap = Bitmap::new(&[0b1010], 1, 3);
    let masked = over(&[1.0_f32; 3]).mask(bitmap);
    let alone = over((bitmap, 0..3)).map(device_fn!(|(bit, at): (bool, u64)| u64::from(bit) * at));
    let cubins = [
        check::compile_cuda(masked, (Sum, Count, Optional(ArgMax)), 90)?,
        check::compile_cuda(alone, Sum, 90)?,
    ];
    assert!(cubins.iter().all(|cubin| cubin.starts_with(b"\x7fELF")));
    Ok(())
}
