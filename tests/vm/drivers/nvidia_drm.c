// The DRM nodes of the nvidia driver. Having one open does not keep the card awake.
#include "stand_in.h"

static const struct drm_driver drm_driver = {STAND_IN_DRM_DRIVER,
                                             .driver_features = DRIVER_GEM | DRIVER_RENDER};
static struct drm_device* drm;

static int __init load(void) {
    if (!nvidia_card)
        return -ENODEV;
    drm = drm_dev_alloc(&drm_driver, &nvidia_card->dev);
    return PTR_ERR_OR_ZERO(drm) ?: drm_dev_register(drm, 0);
}

static void __exit unload(void) {
    drm_dev_unregister(drm);
    drm_dev_put(drm);
}
module_init(load);
module_exit(unload);
