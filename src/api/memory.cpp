// The C API's memory, copies and streams.
#include "src/api/boundary.h"
#include "src/runtime/memory/allocator.h"
#include "src/runtime/memory/copy.h"
#include "src/runtime/memory/order.h"
#include "src/runtime/routing/probe.h"

using namespace gpucrypt;
using namespace gpucrypt::api;

namespace {

template <class Move>
gpucrypt_status move(const void* in, void* out, size_t size, const gpucrypt_order* order,
                     Move how) {
  return guarded([&] {
    Locator locator;
    const Input from = locator.input(in, size, "the input");
    const Output to = locator.output(out, size, "the output");
    check_apart(from, to);
    if (size != 0) how(from, to, order_for(order, MemoryKinds().add(from).add(to)));
  });
}

}  // namespace

gpucrypt_status gpucrypt_alloc(void** memory, size_t size, gpucrypt_place place) {
  return guarded([&] {
    void*& result = required(memory, "the result") = nullptr;
    if (static_cast<unsigned>(place) > GPUCRYPT_GPU) fail(GPUCRYPT_ERROR_ARGUMENT, "no such place");
    result = allocate_for_caller(static_cast<Place>(place), size);
  });
}

gpucrypt_status gpucrypt_alloc_on(void** memory, size_t size, int device) {
  return guarded([&] {
    void*& result = required(memory, "the result") = nullptr;
    if (device < 0) fail(GPUCRYPT_ERROR_ARGUMENT, "devices count from 0, not {}", device);
    result = allocate_for_caller(Place::gpu, size, device);
  });
}

gpucrypt_status gpucrypt_free(void* memory) {
  return guarded([&] {
    if (memory != nullptr) free_for_caller(memory);
  });
}

gpucrypt_status gpucrypt_locate(const void* memory, size_t size, gpucrypt_place* place) {
  return guarded([&] {
    required(place, "the result") =
        static_cast<gpucrypt_place>(Locator().input(memory, size, "the buffer").place);
  });
}

gpucrypt_status gpucrypt_copy(const void* in, void* out, size_t size, const gpucrypt_order* order) {
  return move(in, out, size, order, [](const Input& from, const Output& to, const Order& when) {
    if (from.data != to.data) copy_bytes(from, to, when);
  });
}

gpucrypt_status gpucrypt_probe(const void* in, void* out, size_t size,
                               const gpucrypt_order* order) {
  return move(in, out, size, order, run_probe);
}

gpucrypt_status gpucrypt_synchronize(void* stream) {
  return guarded([&] { synchronize(stream); });
}
