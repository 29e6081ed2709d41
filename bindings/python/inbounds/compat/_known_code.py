"""The digests of the frameworks' own code that is replaced, as `_originals.digest_of` gives them.

They cover:

- mmcv's releases from 1.2, and from 1.3.6 for `batched_nms`, which had not limited its result.
- mmdetection's extractor from 2.14, and its operators as SOLO and GFocal carry them.
- mmdetection3d's releases from 1.1.
- The histories of OpenPCDet, maskrcnn-benchmark and detectron2, whose pooler counts from July 2020.
"""

DIGESTS = {
    "AssignScoreWithK": "328a08c3 810196aa 9e28523b",
    "BallQuery": "39345beb 4f2a4a50 fce500f7 248a00a3 f06eafbc 89278870 86b56f29",
    "CARAFEFunction": "5d17e065 0026492d 4470c362 db6fc61d 077caac8 68e1159e",
    "CARAFENaiveFunction": "a176b647 035e84c0 8bf29e2d d300e175 da839184 29e1ae00",
    "DeformConv2dFunction": """
        0983ec1e dcc3f154 560cb335 a4e455f2 89aa2cbe 00cf70a6 4adba0f1 4056d97c 9dfa75c0
        d125974c 9b1ee888 0191664e b3101adb
    """,
    "DeformConvFunction": "db569f1f 6f711eaa 410e622b a0e90573",
    "DeformRoIPoolFunction": "9f0a39ec 78655a1d 01653312 0948eb23",
    "DeformRoIPoolingFunction": "00bd2756 cb947116 f7505f27 d1fdbe76",
    "DynamicScatter.forward": "242263cb 502b9c71 fd0e6026",
    "FarthestPointSampling": "af70f67d 7bc14c08",
    "FurthestPointSampling": "57da224c f618091b 9f589f85",
    "FurthestPointSamplingWithDist": "7eb05fbf 65fadff6",
    "GatherOperation": "d3f4e6a4",
    "GatherPoints": "f73f64fe cfe9036d 11f1468e b802c562",
    "GroupingOperation": "430fcf91 f38ed631 ac2c0fc6 13e1c59a e23ae29c 38fc316d 77ca470d",
    "KNN": "ec6115a9 1620253c 814d4fd1 ef80c1d0",
    "ModulatedDeformConv2dFunction": """
        99cb2098 292c2ce5 2d482ddd b3c37273 76b6bf08 b3f63e97 26f2273f fbfd0e66 4b0b4b47
        f6c74aed 39e86db8 612f8485 a650521a 3704e67c
    """,
    "ModulatedDeformConvFunction": "d88559fa 50940fed 107bd215",
    "MultiScaleDeformableAttnFunction": "e6ebea26 9f5cb8dc ea7aeb40 2de00d30",
    "Pooler.forward": "bec7f6f8 0dc6c78d",
    "ROIPooler.forward": """
        8eec2d51 f22b804a c5093d48 b3edfe1c f9ca3f0a 431dda31 8c6a3718 241e7abf
    """,
    "RoIAlignFunction": """
        f0315640 fcf1bfee 852b694b a3204502 767ccaf5 aac76924 73a0e668 c251891c 44a3716d
    """,
    "RoIAlignRotatedFunction": "af51aa23 11fdf171 c9bdc865",
    "RoIAwarePool3dFunction": "f392887b 113059e7 3b627789 5ad553ad 500d127a",
    "RoIPointPool3dFunction": "4529db34 441316ab",
    "RoIPoolFunction": "76c026d1 c3b283a8 90883a08 11ef04fc",
    "SingleRoIExtractor.forward": "2f7d5ddc 4c8e39b7 af9f1004 7fa49a18",
    "StackFarthestPointSampling": "0da0afec",
    "StackQueryAndGroup.forward": "b976822b",
    "ThreeInterpolate": "57d9b983 87306b45 c8c26b3a b336bf7e c613ccd3 d18db444",
    "ThreeNN": "f14b98ef 5b172e76 a8b3b2f5 f43ca109 3b9ac2b6 63608872 9a1a9c14 f8384ce3",
    "VoxelQuery": "db0fe802",
    "_DeformConv": "f729eded 15ae1622 bde03700",
    "_ModulatedDeformConv": "2d026e0e 878c27f9",
    "_ROIAlignRotated": "6a5f9c75 484ae4a3 837f7c9b 18e43059 bc625f74",
    "_ROIPool": "b22f625c",
    "batched_nms": "7a9d4fb5 6f826774 eeaa9bce 29b5a7e3 e2b853fa ae295eb8",
    "bev_pool": "1cba16ed",
    "boxes_aligned_iou3d_gpu": "3c835e96",
    "boxes_iou3d": "d3801d95 470f1ba5",
    "boxes_iou3d_gpu": "114e864a",
    "boxes_iou_bev": "1d5d6944",
    "diff_iou_rotated_2d": "0213fcae c8bf8961",
    "diff_iou_rotated_3d": "eec14f0b 42f6ed9c",
    "nms3d": "afeee52b d537b33f ded8748e",
    "nms3d_normal": "4e7cef1a 376c3925 829110b9",
    "nms_gpu": "c854bdad",
    "nms_normal_gpu": "39a746a0 8e16e76c",
    "paired_boxes_iou3d_gpu": "70707844",
    "points_in_boxes_all": "01faa4bb 6adcc1a6 d7b8c8b4",
    "points_in_boxes_part": "39b580fc 10f3e439 dcdbef37",
}
