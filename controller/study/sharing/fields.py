"""The fields of other software's files that are known to name no participant, day or path."""

IMAGE = (
    "AcquisitionDuration", "AcquisitionMatrixPE", "B0FieldIdentifier", "B0FieldSource",
    "BandwidthPerPixelPhaseEncode", "BaseResolution", "BodyPart", "CoilCombinationMethod",
    "DelayAfterTrigger", "DelayTime", "DwellTime", "EchoNumber", "EchoTime", "EchoTime1",
    "EchoTime2", "EchoTrainLength", "EffectiveEchoSpacing", "FlipAngle",
    "ImageOrientationPatientDICOM", "ImageType", "InPlanePhaseEncodingDirectionDICOM",
    "IntendedFor", "InversionTime", "MRAcquisitionType", "MTState", "MagneticFieldStrength",
    "Manufacturer", "ManufacturersModelName", "Modality", "MultibandAccelerationFactor",
    "NonlinearGradientCorrection", "NumberOfVolumesDiscardedByScanner",
    "NumberOfVolumesDiscardedByUser", "NumberShots", "ParallelAcquisitionTechnique",
    "ParallelReductionFactorInPlane", "ParallelReductionFactorOutOfPlane", "PartialFourier",
    "PartialFourierDirection", "PhaseEncodingDirection", "PhaseEncodingSteps", "PixelBandwidth",
    "PulseSequenceType", "ReceiveCoilActiveElements", "ReceiveCoilName", "ReconMatrixPE",
    "RepetitionTime", "RepetitionTimeExcitation", "RepetitionTimePreparation", "ScanOptions",
    "ScanningSequence", "SequenceName", "SequenceVariant", "SeriesNumber", "SkullStripped",
    "SliceEncodingDirection", "SliceThickness", "SliceTiming", "SoftwareVersions",
    "SpacingBetweenSlices", "TaskName", "TotalReadoutTime", "Units", "VolumeTiming",
)  # fmt: skip
RECORDING = (
    "Columns", "Manufacturer", "ManufacturersModelName", "NominalSamplingFrequency", "OnsetSource",
    "PhysioType", "RecordedEye", "SampleCoordinateSystem", "SamplingFrequency", "Simulated",
    "StartTime", "TaskName",
)  # fmt: skip
COLUMN = ("Description", "Levels", "LongName", "Units")
DATASET = (
    "Acknowledgements", "Authors", "DatasetDOI", "EthicsApprovals", "Funding", "HowToAcknowledge",
    "Keywords", "License", "Name", "ReferencesAndLinks",
)  # fmt: skip
PARTICIPANT_COLUMNS = ("age", "sex", "handedness", "group", "pavctl_group", "simulated")
