// Gives QEMU's devices the identities of a hybrid laptop's, before udev sees them. Raw configuration space
// still shows QEMU's.
#include "stand_in.h"

bool board_card_has_power = true;
EXPORT_SYMBOL(board_card_has_power);

static void disguise(struct pci_dev* device, u16 vendor, u16 model, u32 class) {
    device->vendor = vendor;
    device->device = model;
    device->class = class;
}

// Devices that QEMU gives no power management capability start with D3cold forbidden.
static void allow_d3cold(struct pci_dev* device) {
    device_set_wakeup_enable(&device->dev, false);
    device->d3cold_allowed = true;
    device->no_d3cold = true; // pci_d3cold_enable() tells the bridge only of a change.
    pci_d3cold_enable(device);
}

static int on_pci_event(struct notifier_block* block, unsigned long event, void* data) {
    struct pci_dev* device = to_pci_dev(data);

    if (event == BUS_NOTIFY_ADD_DEVICE && device->bus->number == 2)
        disguise(device, PCI_VENDOR_ID_ATI, 0x73ff, 0x030000); // Radeon RX 6600
    return NOTIFY_OK;
}

static struct notifier_block hotplug = {.notifier_call = on_pci_event};

static int __init board_init(void) {
    struct pci_dev* integrated = pci_get_domain_bus_and_slot(0, 0, PCI_DEVFN(2, 0));
    struct pci_dev* card = pci_get_domain_bus_and_slot(0, 1, PCI_DEVFN(0, 0));
    struct pci_dev* audio = pci_get_domain_bus_and_slot(0, 1, PCI_DEVFN(0, 1));
    struct pci_dev* external_port = pci_get_domain_bus_and_slot(0, 0, PCI_DEVFN(4, 0));

    dev_set_removable(&external_port->dev, DEVICE_REMOVABLE);
    disguise(integrated, PCI_VENDOR_ID_INTEL, 0x9a49, 0x030000); // Iris Xe
    disguise(card, PCI_VENDOR_ID_NVIDIA, 0x25a2, 0x030200);      // GeForce RTX 3050 Mobile
    disguise(audio, PCI_VENDOR_ID_NVIDIA, 0x2291, 0x040300);
    // As the kernel's quirk for a GPU's audio function does.
    device_link_add(&audio->dev, &card->dev, DL_FLAG_STATELESS | DL_FLAG_PM_RUNTIME | DL_FLAG_RPM_ACTIVE);
    allow_d3cold(card->bus->self);
    allow_d3cold(card);
    allow_d3cold(audio);
    return bus_register_notifier(&pci_bus_type, &hotplug);
}
module_init(board_init);
