// The four-argument kernel that gpulua, CuPy and the bare driver all launch.
extern "C" __global__ void saxpy(float *y, const float *x, float scale, int count) {
  int index = blockIdx.x * blockDim.x + threadIdx.x;
  if (index < count) y[index] += scale * x[index];
}
