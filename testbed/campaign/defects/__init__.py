"""Deliberate defects in the product. A campaign that passes with one of them proves nothing."""

from testbed.campaign.defects import dataset, delivery, memory, signals

DEFECTS = delivery.DEFECTS | memory.DEFECTS | dataset.DEFECTS | signals.DEFECTS
