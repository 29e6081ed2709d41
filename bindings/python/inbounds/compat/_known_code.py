"""The digests of the frameworks' own code that is replaced, as `_originals.digest_of` gives them.

They cover:

- mmcv's releases from 1.2, and from 1.3.6 for `batched_nms`, which had not limited its result.
- mmdetection's extractor from 2.14, and its operators as SOLO and GFocal carry them.
- mmdetection3d's releases from 1.1.
- The histories of OpenPCDet, maskrcnn-benchmark and detectron2, whose pooler counts from July 2020.
"""

DIGESTS = {
    "AssignScoreWithK": "c4469b7b 44cc1b99 9b0aa17a",
    "BallQuery": "b8e53b6a 4589f108 066ba20c 97da9abd 0508c01e 996d25a7 4c504020",
    "CARAFEFunction": "c8f4dc1d 19c825b8 1462de12 146eaca8 e4ddb4fa 75bcc5f1",
    "CARAFENaiveFunction": "aae3ebb8 25c71b84 e4ecf579 567a9783 66dd7239 fac2572c",
    "DeformConv2dFunction": """
        5fc5fdad 24d7c9b4 8bd38841 0182b5b1 7b55d689 09ac37ac dc0eda4b 592abf0a 1572ad22
        c3880932 93e1ee58 019bfc35 04871965
    """,
    "DeformConvFunction": "ace825de ecd39cab edce4db9 1833ec9b",
    "DeformRoIPoolFunction": "4e38a26b 4fe590c0 792da008 f64405ab",
    "DeformRoIPoolingFunction": "d66db47c f9451ea3 0b9ddc6d 149e60f0",
    "DynamicScatter.forward": "9b5a6b00 dea24c42 385e708b",
    "FarthestPointSampling": "304d5886 83c99c53",
    "FurthestPointSampling": "0e6c4efa e26a210f 51ed3956",
    "FurthestPointSamplingWithDist": "8882a7e5 2de0e88f",
    "GatherOperation": "e76b1dee",
    "GatherPoints": "589a7471 9d5e2391 38dc7f8e 6fbd06df",
    "GroupingOperation": "b95bfaaf f4e54d78 3a5cc2fd 27ce4bf1 4e91f482 2fb9ad93 99b8e38f",
    "KNN": "e02e6a13 a44a5ab3 a4a53826 9af837cb",
    "ModulatedDeformConv2dFunction": """
        d8c96793 34899c12 be21d864 2115d43e 2be8c27a 77e02b59 dc05f5fe ceb3333e 61396dde
        2a4ceec2 23de2b87 63855824 7ebc99e7 6281333a
    """,
    "ModulatedDeformConv2dPack.forward": "8cbd37a6 c4cf7222",
    "ModulatedDeformConvFunction": "89479dd7 627c93ec d2ff2e53",
    "MultiScaleDeformableAttnFunction": "133b129c 9fd4c56d d828bbcb 75d0efdb 157f144d",
    "Pooler.forward": "f192f095 57a45384",
    "QueryAndGroup.forward": "c5500232 6abc699b",
    "ROIPooler.forward": """
        9fe63e17 fc7ef630 04fefdf7 dc7e427b 9607cd97 dd54ae18 ebdae987 e2aacd27
    """,
    "RoIAlignFunction": """
        3c9eaef3 31bf7fee 6120087c 46a15724 058ec71d 6769085c e8343d20 e4ca55d6 45a58ba1
    """,
    "RoIAlignRotatedFunction": "e57dc108 ec11624a 66a0b9f9",
    "RoIAwarePool3dFunction": "004d721c 433f3422 580099a8 da001190 b5a1ea78",
    "RoIPointPool3dFunction": "f7eecffb e4909b3c",
    "RoIPoolFunction": "0939a291 8d051186 4b5876af 484e0d56",
    "SigmoidFocalLossFunction": "c9ceb04b 002b530c 16fd699b 2d552158 21194708 8e7e1679 fcce459e",
    "SingleRoIExtractor.forward": "7786ea4d eaf38fcf 995d0207 89da6ee9",
    "SparseBasicBlock.forward": "ada4e728 4dd592f2 827343fa",
    "StackFarthestPointSampling": "a871584c",
    "StackQueryAndGroup.forward": "4b86c2b2",
    "ThreeInterpolate": "80fe1e96 89f2aae8 a8763182 56799015 a9aa4751 9e4b5a4e",
    "ThreeNN": "dedba921 f3a66170 b988bd6c dba5ba68 4624849c a33ae25b 90320d5f a60618ee",
    "VoxelQuery": "e8a197d0",
    "_DeformConv": "1cc1fb6c 385d506a cf06e24c",
    "_ModulatedDeformConv": "07fd38c8 d64f1c9b",
    "_ROIAlignRotated": "87270ff6 7ace4ef9 dcf173ad 9b498cce 56a8d375",
    "_ROIPool": "70a4e068",
    "_Voxelization": "88d897c0 59ba434a 9e97c36b bf0585de",
    "aligned_3d_nms": "aee0af09 0583ebf6",
    "batched_nms": "b6a75b50 fccd9113 c27d0d54 963545b7 a8e7021d b951376e",
    "bev_pool": "3b88af98",
    "boxes_aligned_iou3d_gpu": "569ba72a",
    "boxes_iou3d": "a49a124d 2c183365 e6e59fbb",
    "boxes_iou3d_gpu": "06fa6003",
    "boxes_iou_bev": "d56986d2",
    "diff_iou_rotated_2d": "5fdc0d5d cf8e76aa",
    "diff_iou_rotated_3d": "db915108 f8e7e048",
    "nms3d": "3c7febce b7a2c09d 40b02312",
    "nms3d_normal": "c5487ed2 f2552cd7 6ee5d47a",
    "nms_bev": "04e366ae 5707fdb6",
    "nms_gpu": "299b0026",
    "nms_normal_gpu": "f7c33f0c dd8baf16",
    "paired_boxes_iou3d_gpu": "09f7f360",
    "points_in_boxes_all": "574b9200 94a3089c 098e0228",
    "points_in_boxes_part": "07afe489 701b8a38 e6c48ee5",
}
