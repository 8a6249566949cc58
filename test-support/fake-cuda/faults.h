// The faults that fake-cuda.ts asks for, as FAKE_CUDA_FAULT_<card>="<name> <seconds after the context opens>".
#pragma once

extern "C" bool fake_fault(const char* name);
