// The integrated GPU: always awake, and showing a picture on the built-in panel.
#include "stand_in.h"

#include <drm/drm_connector.h>
#include <drm/drm_encoder.h>
#include <drm/drm_mode_config.h>

static const struct drm_driver drm_driver = {
    STAND_IN_DRM_DRIVER,
    .driver_features = DRIVER_GEM | DRIVER_RENDER | DRIVER_MODESET,
};
static const struct drm_connector_funcs panel_functions = {.destroy = drm_connector_cleanup};
static struct drm_connector panel;
static struct drm_encoder encoder;

static int probe(struct pci_dev* card, const struct pci_device_id* id) {
    struct drm_device* drm = drm_dev_alloc(&drm_driver, &card->dev);
    int error = PTR_ERR_OR_ZERO(drm) ?: drmm_mode_config_init(drm);

    error = error ?: drm_connector_init(drm, &panel, &panel_functions, DRM_MODE_CONNECTOR_eDP);
    panel.status = connector_status_connected;
    panel.encoder = &encoder;
    return error ?: drm_dev_register(drm, 0);
}

static const struct pci_device_id ids[] = {{PCI_VDEVICE(INTEL, 0x9a49)}, {}};
MODULE_DEVICE_TABLE(pci, ids);

static struct pci_driver stand_in = {
    .name = KBUILD_MODNAME,
    .id_table = ids,
    .probe = probe,
    .driver.suppress_bind_attrs = true,
};
builtin_pci_driver(stand_in);
