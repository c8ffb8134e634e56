"""Compare pinfeed with pycocotools and torchvision's v2 transforms on COCO."""
