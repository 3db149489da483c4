// What the norms and the beta operators need beyond the general rules: their tensors differ in shape and type.
#ifndef EXPORTS_OPERATORS_H
#define EXPORTS_OPERATORS_H

#include "objects.h"

inline const char *const OPERATORS = "anyroc_norm_*|"
                                     "miopen*LayerNorm*|miopenGroupNorm*|miopen*Adam*|miopenCat*|miopenGLU*|miopen*Getitem*|"
                                     "miopenKthvalue*|miopen*PReLU*|miopen*MarginLoss*|miopen*ReduceCalc*|miopenReduceExtreme*";

#define OPERATOR_WORKSPACES                                                                                            \
    "*LayerNormBackward.workspace|*Getitem*.workspace|*PReLU*.workspace|*MarginLoss*.workspace|*ReduceCalc*.workspace"

// The variant of a tensor descriptor: a type's number and the lengths. Those that are not listed are 2x2x2x2.
inline const std::vector<std::pair<const char *, const char *>> OPERATOR_TENSORS = {
    {"*T5*.weightDesc|*T5*.dwDesc|*Group*.weightDesc|*Group*.biasDesc|*PReLU*.*weightDesc", "1: 2"},
    {"*T5*.rstdDesc|*LayerNorm*.weightDesc|*LayerNorm*.biasDesc|*LayerNorm*.d[wb]Desc", "1: 2 2 2"},
    {"*Norm*.meanDesc|*Norm*.rstdDesc|*MultiMargin*.weightDesc|*MultiMargin*.outputDesc", "1: 2"},
    {"anyroc_norm_*.weightDesc|anyroc_norm_*.biasDesc|anyroc_norm_*.d[wb]Desc", "1: 2 2 2"},
    {"anyroc_norm_*.meanDesc|anyroc_norm_*.rstdDesc", "1: 2"},
    {"*.stateStep*Desc|*.gradScaleDesc|*.foundInfDesc|*.errorDesc", "2: 1"},
    {"*.paramOutFloat16Desc", "0: 2 2 2 2"},
    {"*GLU*.output*Desc|*Kthvalue*.outputDesc|*.reduceDesc|*Extreme*.yDesc", "1: 2 1 2 2"},
    {"*.indiceDesc|*.indicesDesc", "9: 2 1 2 2"},
    {"*MultiMargin*.inputDesc", "1: 2 2"},
    {"*MultiMargin*.targetDesc", "9: 2"},
};

// Those of an integer or an enum. The modes are the ones that use every tensor.
inline const std::vector<std::pair<const char *, Word>> OPERATOR_VALUES = {
    {"*Norm*.mode", MIOPEN_WEIGHT_BIAS}, {"*.reduceExtremeOp", MIOPEN_REDUCE_EXTREME_MAX}, {"*.offset", 0}};

inline const char *const OPERATOR_ARRAYS = "*.xDescs|*.xs|*.indexDescs|*.indexs|*.dims|*.slices";

// Fills one of those host arrays. The data that it points to follows it.
inline Word operator_array(const Parameter &own, char *place, Objects &objects) {
    const int32_t whole_slice[] = {0, 0, 2, 1};
    if (own.name == "dims" || own.name == "slices") return (Word)memcpy(place, whole_slice, sizeof whole_slice);
    Word element = matches(own.name, "*Descs")
                       ? objects.get("miopenTensorDescriptor_t", own.name == "xDescs" ? "" : "2: 2")
                       : Word(place + 1024);
    std::fill_n((Word *)place, 64, element);
    return (Word)place;
}

#endif
