// The external GPU: awake while one of its DRM nodes is open.
#include "stand_in.h"

static int open_node(struct drm_device* drm, struct drm_file* file) {
    return pm_runtime_resume_and_get(drm->dev);
}

static void close_node(struct drm_device* drm, struct drm_file* file) {
    let_card_idle(drm->dev);
}

static const struct drm_driver drm_driver = {
    STAND_IN_DRM_DRIVER,
    .driver_features = DRIVER_GEM | DRIVER_RENDER,
    .open = open_node,
    .postclose = close_node,
};

static int probe(struct pci_dev* card, const struct pci_device_id* id) {
    struct drm_device* drm = drm_dev_alloc(&drm_driver, &card->dev);
    const int error = PTR_ERR_OR_ZERO(drm) ?: pcim_enable_device(card) ?: drm_dev_register(drm, 0);

    if (error)
        return error;
    pci_set_drvdata(card, drm);
    pm_runtime_allow(&card->dev);
    start_runtime_pm(&card->dev);
    return 0;
}

static void remove(struct pci_dev* card) {
    stop_runtime_pm(&card->dev);
    drm_dev_unplug(pci_get_drvdata(card));
    drm_dev_put(pci_get_drvdata(card));
}

static int change_power(struct device* card) {
    pm_runtime_mark_last_busy(card);
    return 0;
}

static const struct dev_pm_ops power = {SET_RUNTIME_PM_OPS(change_power, change_power, NULL)};
static const struct pci_device_id ids[] = {{PCI_VDEVICE(ATI, 0x73ff)}, {}};
MODULE_DEVICE_TABLE(pci, ids);

static struct pci_driver stand_in = {
    .name = KBUILD_MODNAME,
    .id_table = ids,
    .probe = probe,
    .remove = remove,
    .driver.pm = &power,
};
module_pci_driver(stand_in);
