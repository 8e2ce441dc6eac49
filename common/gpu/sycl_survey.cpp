/* The questions that survey.h puts to SYCL, and the probe kernel. */
#include "gpu/survey.h"

#include "base/platform.h"
#include "build_info.h"
#include "gpu/sycl_queue.h"

#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <strings.h>

namespace {

namespace info = sycl::info::device;
namespace intel = sycl::ext::intel::info::device;

template <size_t Size> void set_text(char (&text)[Size], const std::string &value)
{
    snprintf(text, Size, "%s", value.c_str());
}

/* Linux gives each card a render node, and a container lacks those that it was not given. */
bool has_intel_card()
{
    std::error_code absent;

    for (const auto &node : std::filesystem::directory_iterator("/dev/dri", absent)) {
        std::string vendor;
        std::ifstream("/sys/class/drm" / node.path().filename() / "device/vendor") >> vendor;
        if (vendor == "0x8086") {
            return true;
        }
    }
    return false;
}

/* SYCL lists no platform that has no visible card. So unless a variable is hiding the cards, having
 * none means having no driver. */
void ask_driver(GpuSurvey &survey, bool found_cards)
{
    const bool may_be_hidden =
        getenv("ZE_AFFINITY_MASK") != nullptr || getenv("ONEAPI_DEVICE_SELECTOR") != nullptr;

    survey.device_file = has_intel_card();
    survey.runtime_version = 1000 * __LIBSYCL_MAJOR_VERSION + 10 * __LIBSYCL_MINOR_VERSION;
    survey.driver_version = found_cards || may_be_hidden ? survey.runtime_version : 0;
}

int nearest_sub_group_size(const sycl::device &card)
{
    int nearest = 1;

    for (const size_t size : card.get_info<info::sub_group_sizes>()) {
        nearest =
            abs((int)size - GPU_WARP_SIZE) < abs(nearest - GPU_WARP_SIZE) ? (int)size : nearest;
    }
    return nearest;
}

void identify(GpuSurvey &survey, const sycl::device &card)
{
    std::array<unsigned char, 16> uuid = {(unsigned char)survey.index};

    survey.stand_in = !card.is_gpu();
    set_text(survey.name,
             (survey.stand_in ? "CPU standing in for a GPU, " : "") + card.get_info<info::name>());
    if (card.has(sycl::aspect::ext_intel_device_info_uuid)) {
        uuid = card.get_info<intel::uuid>();
    }
    gpu_set_uuid(&survey, uuid.data());
    if (card.has(sycl::aspect::ext_intel_pci_address)) {
        set_text(survey.bus_id, card.get_info<intel::pci_address>());
    }
    set_text(survey.architecture_name, "spir64"); /* which every driver can compile */
    set_text(survey.driver, card.get_platform().get_info<sycl::info::platform::name>() + " " +
                                card.get_info<info::driver_version>());
}

void describe(GpuSurvey &survey, const sycl::device &card)
{
    identify(survey, card);
    survey.lacks_fp64 = !card.has(sycl::aspect::fp64) || !card.has(sycl::aspect::atomic64);
    survey.warp_size = nearest_sub_group_size(card);
    survey.shared_bytes = (int)card.get_info<info::local_mem_size>();
    survey.total_bytes = (double)card.get_info<info::global_mem_size>();
    /* OpenCL does not tell what is free. */
    survey.free_bytes = survey.stand_in ? fmin(platform_free_memory(), survey.total_bytes)
                        : card.has(sycl::aspect::ext_intel_free_memory)
                            ? (double)card.get_info<intel::free_memory>()
                            : survey.total_bytes;
}

void run_probe(GpuSurvey &survey, const sycl::device &card)
{
    sycl::queue queue(card);
    double *square = sycl::malloc_device<double>(1, queue);
    double answer = 1.5;

    queue.single_task([=] { *square = answer * answer; }).wait_and_throw();
    queue.copy(square, &answer, 1).wait_and_throw();
    sycl::free(square, queue);
    if (answer != 2.25) {
        snprintf(survey.probe_error, sizeof survey.probe_error, "1.5 squared gave %g", answer);
    }
}

void try_card(GpuSurvey &survey, const sycl::device &card)
{
    try {
        describe(survey, card);
        if (gpu_judge(&survey).state == GPU_USABLE) {
            run_probe(survey, card);
        }
    } catch (const sycl::exception &error) {
        survey.lacks_code = error.code() == sycl::errc::kernel_not_supported;
        set_text(survey.probe_error, error.what());
    }
}

} // namespace

/* A card shows up under both Level Zero and OpenCL, and SYCL's own choice prefers the first. */
std::vector<sycl::device> gpu::visible_devices()
{
    using sycl::info::device_type;
    const char *selector = getenv("ONEAPI_DEVICE_SELECTOR");

    if (!sycl::device::get_devices(device_type::gpu).empty()) {
        return sycl::device(sycl::gpu_selector_v).get_platform().get_devices(device_type::gpu);
    }
    if (selector != nullptr && strcasecmp(selector, "opencl:cpu") == 0) {
        return sycl::device::get_devices(device_type::cpu);
    }
    return {};
}

int gpu_count(void)
{
    try {
        return (int)gpu::visible_devices().size();
    } catch (const sycl::exception &) {
        return 0;
    }
}

GpuSurvey gpu_survey(int turn)
{
    GpuSurvey survey = {.api = API_SYCL};
    std::vector<sycl::device> cards;

    set_text(survey.architectures, ASSAY_CUDA_ARCHITECTURES);
    try {
        cards = gpu::visible_devices();
    } catch (const sycl::exception &error) {
        set_text(survey.count_error, error.what());
    }
    ask_driver(survey, !cards.empty() || survey.count_error[0] != '\0');
    if (!cards.empty()) {
        survey.count = (int)cards.size();
        survey.index = turn % survey.count;
        try_card(survey, cards[survey.index]);
    }
    return survey;
}
