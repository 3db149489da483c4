// What the RNN and dropout calls need beyond the general rules. Their network is an LSTM of 2 units and one layer, over
// 2 steps of 2 samples.
#ifndef EXPORTS_RECURRENT_H
#define EXPORTS_RECURRENT_H

#include "interface.h"

inline const char *const RECURRENT = "miopen*RNN*|miopen*Dropout*";

// A descriptor's strides are ignored, and the backward passes find the forward one's values in the reserve.
#define RECURRENT_UNUSED \
    "miopen*RNN*.*Desc|*Dropout*.noise_shape|miopenRNNBackward*.y|miopenRNNBackward*.[hc]x|*RNNData*.paddingMarker|"

#define RECURRENT_OPTIONAL \
    "miopenRNN*.[hc][xy]|miopenRNN*.d[hc][xy]|miopenRNNBackward*.y|miopenGetRNNDescriptor*|miopenGetRNNData*|" \
    "*.paddingMarker|miopenGetRNNLayer*.layer[PB]*|miopenGetRNNTemp*|" \
    "miopen[SR]e*DropoutDescriptor.states|miopenDropout*ward.reserveSpace|"

// They are the lengths of host arrays.
inline const char *const RECURRENT_COUNTS = "*RNN*.sequenceLen|*RNN*.seqLen|miopenSetRNNData*.batchSize";

inline const std::vector<std::pair<const char *, const char *>> RECURRENT_TENSORS = {
    {"*RNN*.xDesc|*.paramDesc", "step"}, {"*RNN*.biasDesc", "bias"}, {"*RNN*Desc", "state"}};

inline const std::vector<std::pair<const char *, Word>> RECURRENT_VALUES = {
    {"*.hsize|*.sequenceLen*|*.seqLen|*.maxSequenceLen|*.batchSize|*.vectorSize", 2},
    {"*.layer", 0},
    {"*NumBytes", 2048},
    {"*.dtype", miopenFloat},
    {"*.layout", miopenRNNDataBatchMajorPadded},
};

#endif
