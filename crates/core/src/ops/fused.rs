//! A convolution or a GEMM with an epilogue.

use super::activation::Activation;
use super::blas::{Gemm, GemmArgs};
use super::checks::check_in_place;
use super::convolution::{Convolution, ConvolutionArgs, Direction, Geometry, with_five_dims};
use super::epilogue::{Epilogue, Fusable, Fused, FusedArgs};
use crate::ensure;
use crate::error::Result;
use crate::tensor::{Input, Tensor};

/// The direction is forward, or backward-data for a transposed convolution. The tensors have five dimensions.
pub type FusedConvolution = Fused<Convolution>;
pub type FusedConvolutionArgs = FusedArgs<ConvolutionArgs>;

impl Fusable for Convolution {
    const FUSED_NAME: &'static str = "fused convolution";
}

impl FusedConvolution {
    /// `scaled` says whether alpha and beta may be other than 1 and 0.
    pub fn new(
        geometry: &Geometry,
        [x, w, y]: [&Tensor; 3],
        bias_and_z: [Option<&Tensor>; 2],
        activation: Activation,
        scaled: bool,
    ) -> Result<Self> {
        let base = Convolution::new(Direction::Forward, geometry, [x, w, y], scaled)?;
        let Epilogue { bias, z, .. } = Epilogue::new(y, bias_and_z, activation)?;
        let [bias, z] = [bias, z].map(|tensor| tensor.as_ref().map(with_five_dims).transpose());
        Ok(Self { y: *base.operands()[2], base, epilogue: Epilogue { bias: bias?, z: z?, activation } })
    }

    /// Folds a `z` that is the output itself into beta, and drops one whose factor is 0.
    pub fn absorb_z(&mut self, FusedArgs { base, epilogue }: &mut FusedConvolutionArgs) -> Result<()> {
        let Some(z) = &self.epilogue.z else { return Ok(()) };
        if epilogue.z_factor != 0.0 {
            if epilogue.z.address() != base.output.address() {
                return Ok(());
            }
            check_in_place("z", (epilogue.z, z), (base.output, &self.y))?;
            base.beta += epilogue.z_factor;
            self.base.scaled = true;
        }
        (self.epilogue.z, epilogue.z) = (None, Input::NONE);
        Ok(())
    }
}

/// The tensors' dimensions are the batch, N and M.
pub type FusedGemm = Fused<Gemm>;
pub type FusedGemmArgs = FusedArgs<GemmArgs>;

impl Fusable for Gemm {
    const FUSED_NAME: &'static str = "fused gemm";
}

impl FusedGemm {
    /// `C` is the residual.
    pub fn new(base: Gemm, bias: Option<&Tensor>, activation: Activation) -> Result<Self> {
        ensure!(base.types.output.is_float(), Unsupported, "an epilogue needs a float output");
        let y = base.d.as_tensor(base.types.output)?;
        Ok(Self { base, y, epilogue: Epilogue::new(&y, [bias, None], activation)? })
    }
}
