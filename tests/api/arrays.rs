//! ndarray's arrays and views.

use reducible::ndarray_0_17::ReduceArray;
use reducible::ndarray_0_17::ndarray::{Array, Array3, ArrayRef3, ArrayView3, Axis, Slice, array};
use reducible::prelude::*;
use reducible::{Error, check};

fn cube() -> Array3<i64> {
    let mut rng = fastrand::Rng::with_seed(1);
    Array::from_shape_simple_fn((6, 20, 35), || rng.i64(-1000..1000))
}

/// From each start on, in these steps. ndarray's `s!` does not build where `unsafe` is forbidden.
fn cut<T>(cube: &Array3<T>, starts: [usize; 3], steps: [isize; 3]) -> ArrayView3<'_, T> {
    cube.slice_each_axis(|axis| Slice::from(starts[axis.axis.0]..).step_by(steps[axis.axis.0]))
}

on_each_engine! {
    fn a_view_is_read_in_its_own_order(engine) {
        let cube = cube();
        let plane = cut(&cube, [5, 0, 0], [1, 2, 1]);
        let views = [
            cube.view(),
            cube.t(),
            cut(&cube, [0; 3], [-1, 1, -1]),
            cut(&cube, [1, 0, 4], [2, -3, 1]),
            cut(&cube, [0, 20, 0], [1; 3]),
            plane.broadcast((4, 10, 35)).unwrap(),
        ];
        for view in views {
            let view: &ArrayRef3<i64> = &view;
            let sums = over(view).on(engine).axes(&[1]).reduce_array(WrappingSum)?;
            assert_eq!(sums, view.sum_axis(Axis(1)).into_dyn());
            let copy = Vec::from_iter(view.iter().copied());
            assert_eq!(over(view).on(engine).argmax(), over(copy).argmax());
        }
    }

    fn arrays_of_one_layout_go_together(engine) {
        let (cube, other) = (cube(), cube().mapv(|x| x % 7));
        let (mask, starts, steps) = (cube.mapv(|x| x > 0), [0, 0, 34], [1, -2, 1]);
        let pairs = over((cut(&cube, starts, steps), cut(&other, starts, steps))).on(engine);
        let pairs = pairs.mask(cut(&mask, starts, steps));
        let expected = cut(&(cube.mapv(|x| x.max(0)) * &other), starts, steps).sum_axis(Axis(0));
        assert_eq!(pairs.axes(&[0]).reduce_array(Dot)?, expected.mapv(i128::from).into_dyn());
    }
}

#[test]
fn an_array_in_standard_layout_is_a_sequence_too() -> Result<(), Error> {
    let (matrix, keys) = (array![[1, 5], [4, 2]], array![1_u8, 0, 0, 1]);
    assert_eq!(over((0..4, &matrix)).axes(&[1]).reduce(Last)?, [(1, 5), (3, 2)]);
    assert_eq!(over(&matrix).by_key(&keys, 2).reduce_array(Max)?, array![5, 2].into_dyn());
    assert_eq!(over(&matrix).shape(&[4, 1]).axes(&[0]).min()?, [1]);
    assert_eq!(over(0..2).map(device_fn!([keys] |at: usize| keys[at])).max()?, 1);
    Ok(())
}

#[test]
fn a_sequence_takes_the_shape_of_an_array_in_any_layout() -> Result<(), Error> {
    let matrix = array![[1, 5], [4, 2]];
    assert_eq!(
        over((0..4, matrix.t(), &[6, 7, 8, 9], &matrix)).axes(&[1]).reduce(Last)?,
        [(1, 4, 7, 5), (3, 2, 9, 2)]
    );
    check::laws(over(matrix.t()), ArgMax, 0.0)
}

#[test]
fn any_other_is_refused_where_a_sequence_is_needed() {
    let (matrix, keys) = (array![[1, 5], [4, 2]], array![1_u8, 0, 0, 1, 1, 1, 0, 0]);
    let (turned, spread) = (matrix.t(), keys.slice_axis(Axis(0), Slice::new(0, None, 2)));
    for error in [
        over(turned).shape(&[4]).count().err(),
        over(turned).segments(&[0, 4]).count().err(),
        over(&matrix).runs(spread).count().err(),
        over(0..2).map(device_fn!([spread] |at: usize| spread[at])).max().err(),
    ] {
        assert!(
            matches!(&error, Some(Error::BadShape(text)) if text.contains("as_standard_layout")),
            "{error:?}"
        );
    }
}
