//! glam's vectors.

use glam::{
    DVec2, DVec3, DVec4, IVec2, IVec3, IVec4, UVec2, UVec3, UVec4, Vec2, Vec3, Vec3A, Vec4,
};
use reduce_derive::device;

use crate::algebra::fieldwise::Fieldwise;
use crate::algebra::monoid::{Elementwise, Merge};
use crate::data::{Feed, Field, Origin, Shape, Sink, Type, Value};
use crate::number::{Addend, Average, Total};
use crate::{Reducible, overloads_of};

/// Implements all but the sum. `$mean` is the type of a mean.
macro_rules! vectors {
    ($($ty:ident: [$number:ty; $len:literal], $($position:literal $part:ident)+, $mean:ty;)+) => {$(
        // SAFETY: the type is `repr(C)` with these fields, or else a vector register with them in its first lanes, as its
        // `AsRef` of an array shows. The last lane of a `Vec3A` may hold any bits.
        unsafe impl Value for $ty {
            const TYPE: Type = Type::of(&Shape::structure::<Self>(
                stringify!($ty),
                &[$(Field { name: stringify!($part), ty: <$number>::TYPE, offset: $position * size_of::<$number>() }),+],
                Origin::known::<Self>(overloads_of!($ty)),
            ));
        }

        // SAFETY: both walks visit the components in order.
        unsafe impl Reducible for $ty {
            #[inline(always)]
            fn __scatter(&self, sink: &mut impl Sink) {
                self.to_array().__scatter(sink);
            }

            #[inline(always)]
            fn __gather(feed: &mut impl Feed) -> Self {
                Self::from_array(Reducible::__gather(feed))
            }
        }

        #[device]
        impl<O: Elementwise> Merge<O> for $ty
        where
            $number: Merge<O>,
        {
            const ANY_ORDER: bool = <$number as Merge<O>>::ANY_ORDER;
            const FIELDWISE: Fieldwise = Fieldwise::Struct(&[<$number as Merge<O>>::FIELDWISE; $len]);

            fn neutral() -> Self {
                $ty::splat(<$number as Merge<O>>::neutral())
            }

            fn absorb(&mut self, next: &Self) {
                let mut parts = self.to_array();
                <[$number; $len] as Merge<O>>::absorb(&mut parts, &next.to_array());
                *self = $ty::from_array(parts);
            }
        }

        #[device]
        impl Average for $ty {
            type Pool = <[$number; $len] as Average>::Pool;
            type Mean = $mean;

            fn add_to_pool(self, pool: &mut Self::Pool) {
                self.to_array().add_to_pool(pool);
            }

            fn mean(pool: Self::Pool, count: f64) -> $mean {
                <$mean>::from_array(<[$number; $len] as Average>::mean(pool, count))
            }
        }
    )+};
}

vectors! {
    Vec2: [f32; 2], 0 x 1 y, Vec2;
    Vec3: [f32; 3], 0 x 1 y 2 z, Vec3;
    Vec3A: [f32; 3], 0 x 1 y 2 z, Vec3A;
    Vec4: [f32; 4], 0 x 1 y 2 z 3 w, Vec4;
    DVec2: [f64; 2], 0 x 1 y, DVec2;
    DVec3: [f64; 3], 0 x 1 y 2 z, DVec3;
    DVec4: [f64; 4], 0 x 1 y 2 z 3 w, DVec4;
    IVec2: [i32; 2], 0 x 1 y, DVec2;
    IVec3: [i32; 3], 0 x 1 y 2 z, DVec3;
    IVec4: [i32; 4], 0 x 1 y 2 z 3 w, DVec4;
    UVec2: [u32; 2], 0 x 1 y, DVec2;
    UVec3: [u32; 3], 0 x 1 y 2 z, DVec3;
    UVec4: [u32; 4], 0 x 1 y 2 z 3 w, DVec4;
}

macro_rules! sums_of_floats {
    ($($ty:ty),+) => {$(
        #[device]
        impl Total for $ty {
            type Value = Self;

            fn value(self) -> Self {
                self
            }
        }

        #[device]
        impl Addend for $ty {
            type Sum = Self;
            type Total = Self;

            fn add_to_total(self, total: &mut Self) {
                *total += self;
            }
        }
    )+};
}

sums_of_floats!(Vec2, Vec3, Vec3A, Vec4, DVec2, DVec3, DVec4);

macro_rules! sums_of_integers {
    ($($ty:ty: $array:ty),+) => {$(
        #[device]
        impl Addend for $ty {
            type Sum = <$array as Addend>::Sum;
            type Total = <$array as Addend>::Total;
            const TOTAL_FIELDWISE: Fieldwise = <$array>::TOTAL_FIELDWISE;

            fn add_to_total(self, total: &mut Self::Total) {
                self.to_array().add_to_total(total);
            }
        }
    )+};
}

sums_of_integers!(IVec2: [i32; 2], IVec3: [i32; 3], IVec4: [i32; 4], UVec2: [u32; 2], UVec3: [u32; 3], UVec4: [u32; 4]);
