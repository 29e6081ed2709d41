import numpy as np

DIFFERENTIABLE = "roi_align", "sigmoid_focal_loss", "box_iou_rotated", "box_iou_3d"


def calls(real, whole):
    boxes = (real(40, 2, 2).cumsum(1) * 8).reshape(40, 4)
    turned, scores, labels = real(40, 5) * 4, real(40), whole(2, 40)
    rois = np.hstack([whole(2, 40, 1), boxes], dtype="f4")
    solid = real(40, 7) * 4
    return {
        "nms": ((boxes, scores, 0.3), {"groups": labels, "limit": 9}),
        "nms_match": ((boxes, scores, 0.3), {"groups": labels}),
        "nms_rotated": ((turned, scores, 0.3), {}),
        "nms_batch": ((boxes.reshape(2, 20, 4), scores.reshape(2, 20), 0.3), {"limit": 7}),
        "soft_nms": ((boxes, scores), {"method": "gaussian"}),
        "box_iou": ((boxes, np.float64(boxes[:7])), {}),
        "box_iou_rotated": ((turned, turned[::-1]), {"aligned": True}),
        "box_iou_rotated_backward": ((turned, turned[:7], real(40, 7)), {}),
        "box_iou_3d": ((solid, solid[:7]), {"stands_on_z": True}),
        "box_iou_3d_backward": ((solid, solid[::-1], scores), {"aligned": True}),
        "nms_bev": ((solid, scores, 0.3), {}),
        "roi_align": ((real(2, 3, 9, 9), [boxes[:5], boxes[5:]], 2, 0.5), {}),
        "roi_align_backward": ((real(40, 3, 2, 2), rois, (2, 3, 9, 9)), {"channels_last": True}),
        "sigmoid_focal_loss": ((real(40, 2), labels), {"weight": real(2)}),
        "sigmoid_focal_loss_backward": ((real(40, 2), labels, real(40, 2), 1.5), {}),
    }
