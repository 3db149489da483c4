//! Ties a backward pass to its forward pass, with no reference that could share a mistake with either.

use super::{Data, Random, Sum};

const STEP: f64 = 1e-6;

/// Compares `backward(dy)` with central differences of `forward` around `x`, along a random direction.
/// The function must be smooth within 1e-6 of `x`.
pub fn check_gradient(
    random: &mut Random,
    x: &[f64],
    forward: impl Fn(&[f64]) -> Vec<f64>,
    backward: impl Fn(&[f64]) -> Vec<f64>,
) -> Result<(), String> {
    let direction = random.values(Data::Reals, x.len());
    let [ahead, behind] =
        [STEP, -STEP].map(|step| forward(&x.iter().zip(&direction).map(|(x, d)| x + step * d).collect::<Vec<_>>()));
    let slopes: Vec<_> = ahead.iter().zip(&behind).map(|(ahead, behind)| (ahead - behind) / (2.0 * STEP)).collect();
    let dy = random.values(Data::Reals, slopes.len());
    let (measured, claimed) = (Sum::of_products(&dy, &slopes), Sum::of_products(&backward(&dy), &direction));
    if (measured.value - claimed.value).abs() <= 1e-7 * (1.0 + measured.magnitude) {
        return Ok(());
    }
    Err(format!("the slope is {}, but the backward pass gives {}", measured.value, claimed.value))
}
