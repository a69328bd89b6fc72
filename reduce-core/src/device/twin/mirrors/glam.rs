//! Mirrors of glam's vectors. The formulas are glam's, operation for operation.
//!
//! `Vec3A` and `Vec4` lie in a vector register, and each platform adds and compares their lanes in its own way. So they have
//! only what goes component by component.

use glam::{
    DVec2, DVec3, DVec4, IVec2, IVec3, IVec4, UVec2, UVec3, UVec4, Vec2, Vec3, Vec3A, Vec4,
};
use reduce_derive::{forwarders, mirror};

use super::refused::{Never, refuse};
use crate::device::twin::dead;

/// Declares what every vector has.
macro_rules! constructors {
    ($ty:ident, $number:ty, $len:literal, $($part:ident)+) => {
        #[forwarders(of_constructors)]
        #[mirror(Constructors)]
        #[originals(inherent)]
        impl $ty {
            fn new($($part: $number),+) -> Self {
                let mut vector: Self;
                $(vector.$part = $part;)+
                vector
            }

            fn splat(value: $number) -> Self {
                Self::from_array([value; $len])
            }

            fn from_array([$($part),+]: [$number; $len]) -> Self {
                Self::new($($part),+)
            }

            fn to_array(&self) -> [$number; $len] {
                [$(self.$part),+]
            }
        }

        #[mirror]
        impl From<[$number; $len]> for $ty {
            fn from(array: [$number; $len]) -> Self {
                Self::from_array(array)
            }
        }

        #[mirror]
        impl From<$ty> for [$number; $len] {
            fn from(vector: $ty) -> Self {
                vector.to_array()
            }
        }
    };
}

/// Declares an operator between two vectors and between a vector and a number, with its compound forms.
macro_rules! operator {
    ($ty:ident, $float:ty, $name:ident $assigning:ident $symbol:tt, $($part:ident)+) => {
        #[mirror]
        impl $name<$ty> for $ty {
            fn operate(self, other: $ty) -> $ty {
                $ty::new($(self.$part $symbol other.$part),+)
            }
        }

        #[mirror]
        impl $name<$float> for $ty {
            fn operate(self, other: $float) -> $ty {
                self $symbol $ty::splat(other)
            }
        }

        #[mirror]
        impl $name<$ty> for $float {
            fn operate(self, other: $ty) -> $ty {
                $ty::splat(self) $symbol other
            }
        }

        #[mirror]
        impl $assigning<$ty> for $ty {
            fn operate(&mut self, other: $ty) {
                *self = *self $symbol other;
            }
        }

        #[mirror]
        impl $assigning<$float> for $ty {
            fn operate(&mut self, other: $float) {
                *self = *self $symbol other;
            }
        }
    };
}

/// Declares what a vector of floats does component by component.
macro_rules! componentwise {
    ($ty:ident, $float:ty, $($part:ident)+) => {
        operator!($ty, $float, Add AddAssign +, $($part)+);
        operator!($ty, $float, Sub SubAssign -, $($part)+);
        operator!($ty, $float, Mul MulAssign *, $($part)+);
        operator!($ty, $float, Div DivAssign /, $($part)+);

        #[mirror]
        impl Neg for $ty {
            fn neg(self) -> $ty {
                $ty::new($(-self.$part),+)
            }
        }

        #[forwarders(of_components)]
        #[mirror(Components)]
        #[originals(inherent)]
        impl $ty {
            fn abs(self) -> Self {
                Self::new($(self.$part.abs()),+)
            }

            fn recip(self) -> Self {
                1.0 / self
            }

            fn is_nan(self) -> bool {
                $(self.$part.is_nan())|+
            }

            fn is_finite(self) -> bool {
                $(self.$part.is_finite())&+
            }
        }
    };
}

/// Declares the methods that glam writes once for all platforms, and any `$more` of them.
macro_rules! geometry {
    ($ty:ident, $float:ty, $first:ident $($part:ident)+ { $($more:tt)* }) => {
        #[forwarders(of_geometry)]
        #[mirror(Geometry)]
        #[originals(inherent)]
        impl $ty {
            fn dot(self, other: Self) -> $float {
                (self * other).element_sum()
            }

            fn element_sum(self) -> $float {
                self.$first $(+ self.$part)+
            }

            fn length_squared(self) -> $float {
                self.dot(self)
            }

            fn length(self) -> $float {
                self.dot(self).sqrt()
            }

            fn length_recip(self) -> $float {
                1.0 / self.length()
            }

            fn distance(self, other: Self) -> $float {
                (self - other).length()
            }

            fn distance_squared(self, other: Self) -> $float {
                (self - other).length_squared()
            }

            fn normalize(self) -> Self {
                self * self.length_recip()
            }

            fn try_normalize(self) -> Option<Self> {
                let scale = self.length_recip();
                if scale.is_finite() && scale > 0.0 { Some(self * scale) } else { None }
            }

            fn normalize_or(self, fallback: Self) -> Self {
                self.try_normalize().unwrap_or(fallback)
            }

            fn normalize_or_zero(self) -> Self {
                self.normalize_or(Self::ZERO)
            }

            fn lerp(self, other: Self, share: $float) -> Self {
                self * (1.0 - share) + other * share
            }

            fn min(self, other: Self) -> Self {
                let lesser = |a: $float, b: $float| if a < b { a } else { b };
                Self::new(lesser(self.$first, other.$first), $(lesser(self.$part, other.$part)),+)
            }

            fn max(self, other: Self) -> Self {
                let greater = |a: $float, b: $float| if a > b { a } else { b };
                Self::new(greater(self.$first, other.$first), $(greater(self.$part, other.$part)),+)
            }

            $($more)*
        }
    };
}

#[diagnostic::on_unimplemented(
    message = "the bits of this method of `{Self}` differ between platforms",
    note = "use `Vec3` or `DVec4`, or write the formula with `x`, `y` and `z`"
)]
pub trait Portable {}

/// Declares the refusals of those methods.
macro_rules! no_geometry {
    ($ty:ident, $($method:ident $twin:ident($($other:ty)?);)+) => {
        pub trait Geometry: Sized {
            refuse!($($twin(self $(, _: $other)?): Portable;)+);
        }

        impl Geometry for $ty {}

        #[forwarders(of_geometry)]
        impl $ty {
            $(fn $method(self $(, other: $other)?) -> Self {})+
        }
    };
}

/// Declares a module for each vector, and those that import all their traits.
macro_rules! vectors {
    ({ $($integers:ident: $integer_ty:ident, $integer:ty, $count:literal, $($member:ident)+;)+ }
     { $($floats:ident: $ty:ident, $float:ty, $len:literal, $($part:ident)+, $geometry:ident;)+ }) => {
        $(mod $integers {
            use super::*;

            constructors!($integer_ty, $integer, $count, $($member)+);
        })+

        $(mod $floats {
            use super::*;

            constructors!($ty, $float, $len, $($part)+);
            componentwise!($ty, $float, $($part)+);
            $geometry!($ty, $float);
        })+

        pub mod methods {
            $(pub use super::$integers::Constructors as _;)+
            $(pub use super::$floats::{Components as _, Constructors as _, Geometry as _};)+
        }

        pub mod host_methods {
            $(pub use super::$integers::of_constructors::*;)+
            $(pub use super::$floats::{of_components::*, of_constructors::*, of_geometry::*};)+
        }
    };
}

macro_rules! in_plane {
    ($ty:ident, $float:ty) => {
        geometry!($ty, $float, x y {
            fn perp(self) -> Self {
                Self::new(-self.y, self.x)
            }

            fn perp_dot(self, other: Self) -> $float {
                self.x * other.y - self.y * other.x
            }
        });
    };
}

macro_rules! in_space {
    ($ty:ident, $float:ty) => {
        geometry!($ty, $float, x y z {
            fn cross(self, other: Self) -> Self {
                let (a, b) = (self, other);
                Self::new(a.y * b.z - b.y * a.z, a.z * b.x - b.z * a.x, a.x * b.y - b.x * a.y)
            }
        });
    };
}

macro_rules! in_four {
    ($ty:ident, $float:ty) => { geometry!($ty, $float, x y z w {}); };
}

macro_rules! in_register {
    ($ty:ident, $float:ty) => {
        no_geometry! {
            $ty,
            dot dot_on_device(Self);
            cross cross_on_device(Self);
            element_sum element_sum_on_device();
            length length_on_device();
            length_squared length_squared_on_device();
            distance distance_on_device(Self);
            normalize normalize_on_device();
            min min_on_device(Self);
            max max_on_device(Self);
        }
    };
}

vectors! {
    {
        ivec2: IVec2, i32, 2, x y;
        ivec3: IVec3, i32, 3, x y z;
        ivec4: IVec4, i32, 4, x y z w;
        uvec2: UVec2, u32, 2, x y;
        uvec3: UVec3, u32, 3, x y z;
        uvec4: UVec4, u32, 4, x y z w;
    }
    {
        vec2: Vec2, f32, 2, x y, in_plane;
        vec3: Vec3, f32, 3, x y z, in_space;
        vec3a: Vec3A, f32, 3, x y z, in_register;
        vec4: Vec4, f32, 4, x y z w, in_register;
        dvec2: DVec2, f64, 2, x y, in_plane;
        dvec3: DVec3, f64, 3, x y z, in_space;
        dvec4: DVec4, f64, 4, x y z w, in_four;
    }
}
