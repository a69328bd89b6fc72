//! The mirrors of glam and nalgebra, against those crates.

use glam::{DVec2, DVec3, DVec4, IVec3, Vec2, Vec3, Vec3A, Vec4};
use nalgebra::{Matrix2, Matrix3, RowVector3, SMatrix, SVector, Vector2, Vector3, Vector4};
use reducible::prelude::*;
use reducible::{Real, check};

use crate::harness::same_function;

/// Two values and a number. Their parts are seeded, and a few are zeros, infinities or NaN.
fn operands<T: Real, A, B>(
    a: impl Fn(&mut dyn FnMut() -> T) -> A,
    b: impl Fn(&mut dyn FnMut() -> T) -> B,
) -> Vec<(A, B, T)> {
    let mut rng = fastrand::Rng::with_seed(4);
    let mut case = |number: usize| {
        let next = &mut || {
            let edge = [0.0, -0.0, 0.0, -0.0, f64::INFINITY, f64::NAN][rng.usize(..6)];
            let is_edge = number < 40 && rng.usize(..40) >= number;
            T::from(if is_edge { edge } else { rng.f64() * 8.0 - 4.0 }).unwrap()
        };
        (a(next), b(next), next())
    };
    (0..120).map(&mut case).collect()
}

fn vector<T, V: From<[T; N]>, const N: usize>(next: &mut dyn FnMut() -> T) -> V {
    std::array::from_fn(|_| next()).into()
}

fn matrix<T: Real + 'static, const R: usize, const C: usize>(
    next: &mut dyn FnMut() -> T,
) -> SMatrix<T, R, C> {
    SMatrix::from_fn(|_, _| next())
}

macro_rules! componentwise {
    ($target:ident, $($ty:ident: $float:ty, $len:literal;)+) => {$(
        let of = vector::<$float, $ty, $len>;
        same_function($target, &operands(of, of), device_fn!(|(a, b, s): ($ty, $ty, $float)| {
            let mut c = $ty::splat(s) + $ty::X;
            c += a;
            c -= s;
            c *= b;
            c /= s;
            c.y = a.x;
            let array: [$float; $len] = c.into();
            (
                [a + b, a - b, a * b, a / b, -a, a * s, s - a, s / a, a / s, a.abs(), b.recip(), $ty::from(array)],
                [a == b, a != a, a.is_nan(), b.is_finite()],
                $ty::from_array(b.to_array()),
            )
        }));
    )+};
}

macro_rules! geometry {
    ($target:ident, $($ty:ident: $float:ty, $len:literal, |$a:ident, $b:ident| $more:expr;)+) => {$(
        let of = vector::<$float, $ty, $len>;
        same_function($target, &operands(of, of), device_fn!(|($a, $b, s): ($ty, $ty, $float)| (
            [$a.dot($b), $a.length(), $a.length_squared(), $a.length_recip(), $a.distance($b), $a.distance_squared($b), $a.element_sum()],
            [$a.normalize(), $a.normalize_or_zero(), $a.normalize_or($b), $a.lerp($b, s), $a.min($b), $a.max($b)],
            $a.try_normalize(),
            $more,
        )));
    )+};
}

macro_rules! matrices {
    ($target:ident, $($float:ty: $rows:literal, $columns:literal;)+) => {$({
        type M = SMatrix<$float, $rows, $columns>;
        let of = matrix::<$float, $rows, $columns>;
        same_function($target, &operands(of, of), device_fn!(|(a, b, s): (M, M, $float)| {
            let mut c = M::repeat(s) + M::identity() - M::zeros();
            c += a;
            c -= &b;
            c *= s;
            c /= 3.0;
            (
                [a.dot(&b), a.norm(), a.norm_squared(), a.magnitude(), a.magnitude_squared(), a.sum()],
                [&a + &b, -a, s * a, a / s, c, a.component_mul(&b), a.component_div(&b), a.normalize()],
                (a.try_normalize(s), a.transpose() * b, a == b),
            )
        }));
    })+};
}

cases! {
    fn glam_goes_component_by_component(target) {
        componentwise!(target, Vec2: f32, 2; Vec3: f32, 3; Vec3A: f32, 3; Vec4: f32, 4; DVec2: f64, 2; DVec3: f64, 3; DVec4: f64, 4;);
        same_function(target, &[IVec3::new(1, -2, 3)], device_fn!(|v: IVec3| (IVec3::new(v.z, v.x, 7), v.to_array())));
    }

    fn glam_has_its_geometry(target) {
        geometry! {
            target,
            Vec2: f32, 2, |a, b| (a.perp(), a.perp_dot(b));
            Vec3: f32, 3, |a, b| a.cross(b);
            DVec2: f64, 2, |a, b| DVec2::new(a.y, a.perp_dot(b));
            DVec3: f64, 3, |a, b| DVec3::cross(a, b);
            DVec4: f64, 4, |a, b| DVec4::new(a.w, b.z, 0.0, 1.0);
        }
    }

    #[allow(clippy::op_ref)]
    fn nalgebra_keeps_its_order_in_each_size(target) {
        matrices!(target, f32: 1, 1; f32: 2, 1; f64: 3, 1; f32: 4, 1; f32: 1, 3; f64: 3, 3; f32: 19, 1; f32: 9, 2;);
    }

    fn nalgebra_has_constructors_and_components(target) {
        type Operands = (Matrix3<f64>, Vector3<f64>, f64);
        same_function(target, &operands(matrix, matrix), device_fn!(|(m, v, s): Operands| {
            let mut w = Vector3::new(m.m12, m.m31, v.z);
            w.y += s;
            w[usize::from(s < 0.0)] = v[2];
            let (row, array): (RowVector3<f64>, [f64; 3]) = (v.transpose(), w.into());
            let turned = Matrix3::new(0.0, -1.0, s, 1.0, 0.0, 2.0, v.x, v.y, 1.0);
            (
                [m * v, v.cross(&w), SVector::from(array), turned * w.scale(s).unscale(3.0)],
                Matrix2::new(s, 1.0, 2.0, row.y) * Vector2::new(m.trace(), s),
                Vector4::new(1.0, 2.0, 3.0, s).w,
            )
        }));
    }
}

#[test]
fn an_operator_without_a_mirror_is_refused() {
    let cells = over(&[IVec3::ONE]).map(device_fn!(|cell: IVec3| cell + cell));
    let rests = over(&[Vec3::ONE]).map(device_fn!(|point: Vec3| point % point));
    for refusal in [check::cuda_source(cells, Sum), check::cuda_source(rests, Sum)] {
        assert!(matches!(refusal, Err(reducible::Error::HostOnly(_))), "{refusal:?}");
    }
}

#[test]
fn the_partial_order_of_matrices_is_refused() {
    let is_less = device_fn!(|(a, b): (Vector2<f32>, Vector2<f32>)| (a, 0) < (b, 0));
    let refusal =
        check::cuda_source(over(&[(Vector2::zeros(), Vector2::zeros())]).filter(is_less), Count)
            .unwrap_err();
    assert!(refusal.to_string().contains("ordered only in part"), "{refusal}");
}
