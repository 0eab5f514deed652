// What the stand-in drivers share. They behave like the real ones only where gpurun can tell: names, nodes,
// and what takes and drops a runtime PM reference.
#pragma once

#include <drm/drm_drv.h>
#include <drm/drm_file.h>
#include <drm/drm_gem.h>
#include <drm/drm_ioctl.h>
#include <linux/module.h>
#include <linux/pci.h>
#include <linux/pm_runtime.h>

MODULE_LICENSE("Dual MIT/GPL");

extern bool board_card_has_power;   // Cut by bbswitch.
extern struct pci_dev* nvidia_card; // Null while the nvidia driver is not bound.

DEFINE_DRM_GEM_FOPS(stand_in_drm_fops);

#define STAND_IN_DRM_DRIVER                                                                                  \
    .fops = &stand_in_drm_fops, .name = KBUILD_MODNAME, .desc = "stand-in", .date = "0", .major = 1

static inline void let_card_idle(struct device* card) {
    pm_runtime_mark_last_busy(card);
    pm_runtime_put_autosuspend(card);
}

// Gives up the reference that the PCI core holds for a driver from probe() until after remove().
static inline void start_runtime_pm(struct device* card) {
    pm_runtime_set_autosuspend_delay(card, 200);
    pm_runtime_use_autosuspend(card);
    let_card_idle(card);
}

static inline void stop_runtime_pm(struct device* card) {
    pm_runtime_get_noresume(card);
    pm_runtime_dont_use_autosuspend(card);
}
