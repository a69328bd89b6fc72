//! A cluster of stars under its own gravity. Each star's pull comes from all pairs, and the totals from a derived monoid.
//!
//! Such a system is chaotic, so a difference in one last bit would soon show. Every backend ends with the same bits.
//! Run it with `--features glam-0_34`.

// The tests and the benchmark use the items that are `pub`.
#![allow(missing_docs)]

use glam::Vec3;
use reducible::prelude::*;
use reducible::{Error, pairs};

/// The square of the distance below which gravity fades. It also makes a star's pull on itself 0.
const SOFTENING: f32 = 1e-3;

const TIME_STEP: f32 = 1e-3;

#[derive(Clone, Copy, Debug, PartialEq, Reducible)]
pub struct Star {
    pub at: Vec3,
    pub mass: f32,
}

#[derive(Clone, Copy, Debug, PartialEq, Reducible, Monoid)]
pub struct Totals {
    #[monoid(sum)]
    pub energy: f32,
    #[monoid(sum)]
    pub momentum: Vec3,
    #[monoid(sum)]
    pub spin: Vec3,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Cluster {
    pub stars: Vec<Star>,
    pub velocities: Vec<Vec3>,
}

/// The acceleration that `other` gives to `star`.
#[device]
pub fn pull(star: Star, other: Star) -> Vec3 {
    let towards = other.at - star.at;
    let squared = towards.length_squared() + SOFTENING;
    towards * (other.mass / (squared * squared.sqrt()))
}

pub fn accelerations(engine: &Engine, stars: &[Star]) -> Result<Vec<Vec3>, Error> {
    let pulls = over(pairs(stars, stars))
        .on(engine)
        .map(device_fn!(|(star, other): (Star, Star)| pull(star, other)));
    pulls.axes(&[1]).sum()
}

impl Cluster {
    /// So many stars in a cube that turns about its z axis.
    pub fn new(count: usize) -> Self {
        let mut rng = fastrand::Rng::with_seed(1);
        let mut star = || Star {
            at: Vec3::from_array([(); 3].map(|()| rng.f32() - 0.5)),
            mass: (0.5 + rng.f32()) / count as f32,
        };
        let stars = Vec::from_iter((0..count).map(|_| star()));
        Self { velocities: stars.iter().map(|star| Vec3::Z.cross(star.at)).collect(), stars }
    }

    /// One step of the leapfrog method.
    pub fn step(&mut self, engine: &Engine) -> Result<(), Error> {
        self.drift();
        for (velocity, acceleration) in
            self.velocities.iter_mut().zip(accelerations(engine, &self.stars)?)
        {
            *velocity += acceleration * TIME_STEP;
        }
        self.drift();
        Ok(())
    }

    fn drift(&mut self) {
        self.stars
            .iter_mut()
            .zip(&self.velocities)
            .for_each(|(star, &velocity)| star.at += velocity * (TIME_STEP / 2.0));
    }

    pub fn totals(&self, engine: &Engine) -> Result<Totals, Error> {
        let numbered = (0..self.stars.len(), &self.stars);
        let potentials = over(pairs(numbered.clone(), numbered)).on(engine).axes(&[1]);
        let potentials = potentials
            .filter(device_fn!(|((i, _), (j, _)): ((usize, Star), (usize, Star))| i != j))
            .map(device_fn!(|((_, star), (_, other)): ((usize, Star), (usize, Star))| {
                -other.mass / (star.at.distance_squared(other.at) + SOFTENING).sqrt()
            }))
            .sum()?;
        let each = device_fn!(|(star, velocity, potential): (Star, Vec3, f32)| Totals {
            energy: 0.5 * star.mass * (velocity.length_squared() + potential),
            momentum: velocity * star.mass,
            spin: star.at.cross(velocity) * star.mass,
        });
        over((&self.stars, &self.velocities, &potentials)).on(engine).map(each).combine()
    }
}

fn main() -> Result<(), Error> {
    let mut ends = Vec::new();
    for engine in [Engine::cpu()].into_iter().chain(Engine::cuda(0)) {
        let mut cluster = Cluster::new(2048);
        println!("{engine}\n  at first: {:?}", cluster.totals(&engine)?);
        (0..200).try_for_each(|_| cluster.step(&engine))?;
        println!("  at last:  {:?}", cluster.totals(&engine)?);
        ends.push(cluster);
    }
    assert!(ends.iter().all(|end| *end == ends[0]));
    Ok(())
}
