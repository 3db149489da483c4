//! The ids of a problem's tensors and scalars.

use crate::abi::prelude::*;

/// A tensor's role in a problem. A convolution's tensors are named for their roles in the forward pass, whatever the
/// direction. An id with bit 31 is a scalar in host memory.
#[derive(Clone, Copy, Debug, PartialEq, strum::IntoStaticStr, VariantArray)]
#[repr(C)]
#[allow(clippy::enum_clike_unportable_variant, reason = "MIOpen's enum is unsigned")]
pub enum miopenTensorArgumentId_t {
    miopenTensorArgumentIdInvalid = 0,
    miopenTensorConvolutionX = 1,
    miopenTensorConvolutionW = 2,
    miopenTensorConvolutionY = 3,
    miopenTensorMhaK = 4,
    miopenTensorMhaQ = 5,
    miopenTensorMhaV = 6,
    miopenTensorMhaDescaleK = 7,
    miopenTensorMhaDescaleQ = 8,
    miopenTensorMhaDescaleV = 9,
    miopenTensorMhaDescaleS = 10,
    miopenTensorMhaScaleS = 11,
    miopenTensorMhaScaleO = 12,
    miopenTensorMhaDropoutProbability = 13,
    miopenTensorMhaDropoutSeed = 14,
    miopenTensorMhaDropoutOffset = 15,
    miopenTensorMhaO = 16,
    miopenTensorMhaAmaxO = 17,
    miopenTensorMhaAmaxS = 18,
    miopenTensorMhaM = 19,
    miopenTensorMhaZInv = 20,
    miopenTensorMhaDO = 21,
    miopenTensorMhaDescaleO = 22,
    miopenTensorMhaDescaleDO = 23,
    miopenTensorMhaDescaleDS = 24,
    miopenTensorMhaScaleDS = 25,
    miopenTensorMhaScaleDQ = 26,
    miopenTensorMhaScaleDK = 27,
    miopenTensorMhaScaleDV = 28,
    miopenTensorMhaDQ = 29,
    miopenTensorMhaDK = 30,
    miopenTensorMhaDV = 31,
    miopenTensorMhaAmaxDQ = 32,
    miopenTensorMhaAmaxDK = 33,
    miopenTensorMhaAmaxDV = 34,
    miopenTensorMhaAmaxDS = 35,
    miopenTensorMhaBias = 36,
    miopenTensorActivationX = 37,
    miopenTensorActivationY = 38,
    miopenTensorActivationDX = 39,
    miopenTensorActivationDY = 40,
    miopenTensorBiasX = 41,
    miopenTensorBiasY = 42,
    miopenTensorBias = 43,
    miopenTensorSoftmaxX = 44,
    miopenTensorSoftmaxY = 45,
    miopenTensorSoftmaxDX = 46,
    miopenTensorSoftmaxDY = 47,
    miopenTensorBatchnormX = 48,
    miopenTensorBatchnormY = 49,
    miopenTensorBatchnormRunningMean = 50,
    miopenTensorBatchnormRunningVariance = 51,
    miopenTensorBatchnormSavedMean = 52,
    miopenTensorBatchnormSavedVariance = 53,
    miopenTensorBatchnormScale = 54,
    miopenTensorBatchnormScaleDiff = 55,
    miopenTensorBatchnormEstimatedMean = 56,
    miopenTensorBatchnormEstimatedVariance = 57,
    miopenTensorBatchnormBias = 58,
    miopenTensorBatchnormBiasDiff = 59,
    miopenTensorBatchnormDX = 60,
    miopenTensorBatchnormDY = 61,
    miopenTensorArgumentIsScalar = 2147483648,
    miopenTensorMhaMask = 2147483649,
    /// A double.
    miopenScalarBatchnormExpAvgFactor = 2147483650,
    /// A double.
    miopenScalarBatchnormEpsilon = 2147483651,
}

impl miopenTensorArgumentId_t {
    /// Refuses the two values that name nothing.
    pub fn checked(id: Enum<Self>, name: &str) -> Result<Self> {
        let id = id.get(name)?;
        let is_reserved = matches!(id, Self::miopenTensorArgumentIdInvalid | Self::miopenTensorArgumentIsScalar);
        ensure!(!is_reserved, InvalidValue, "{name} is {id:?}, which names no tensor");
        Ok(id)
    }

    pub fn name(self) -> &'static str {
        self.into()
    }
}
